//! Masks what looks like a secret, and each repetition of a secret that was seen before. Text is
//! masked as it enters the model, so nothing that is saved or printed has seen one.

mod harmless;
mod known;
mod patterns;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use crate::text::printable::MASK;
pub use harmless::harmless_flag;
use known::Reach;
pub use known::{SHORTEST, remember, remember_value, remember_within};
use patterns::{is_secret, is_secret_key};

/// The key of a tag that holds an exception's text.
const MESSAGE: &str = "message";

fn hide(text: &str, reach: Reach) -> Cow<'_, str> {
    hide_with(Vec::new(), text, reach)
}

/// All masking ends here. The places are found before any is replaced, so that hiding one secret
/// cannot hide the key of another.
fn hide_with(mut places: Vec<Range<usize>>, text: &str, reach: Reach) -> Cow<'_, str> {
    places.extend(patterns::places_in(text));
    known::add_places(text, reach, &mut places);
    // Names come by the million, and a token in one is known from the variable or the flag that gave it.
    if reach == Reach::Message {
        places.extend(tokens::places_in(text));
    }
    if places.is_empty() {
        return text.into();
    }
    places.sort_unstable_by_key(|place| place.start);
    let (mut masked, mut done) = (String::new(), None);
    for place in places {
        if done.is_none_or(|done| done < place.start) {
            masked.push_str(&text[done.unwrap_or(0)..place.start]);
            masked.push_str(MASK);
        }
        done = done.max(Some(place.end));
    }
    (masked + &text[done.unwrap_or(0)..]).into()
}

/// For a name, a flag or any other text that runs are compared by.
pub fn mask(text: &str) -> Cow<'_, str> {
    hide(text, Reach::Name)
}

pub fn masked(text: &str) -> String {
    mask(text).into_owned()
}

/// For an exception or a line of output, where even a password such as `postgres` is always masked.
pub fn mask_message(text: &str) -> String {
    hide(text, Reach::Message).into_owned()
}

/// Whether [`mask`] is all that a tag with this key needs.
pub fn is_plain_key(key: &str) -> bool {
    key != MESSAGE && !is_secret_key(key)
}

pub fn mask_tag<'a>(key: &str, value: &'a str) -> Cow<'a, str> {
    match key {
        _ if is_secret(key, value) => MASK.into(),
        MESSAGE => hide(value, Reach::Message),
        _ => mask(value),
    }
}

/// Whether two texts may have been one before they were masked, by these rules or by others.
pub fn could_be_equal(one: &str, other: &str) -> bool {
    let fits = |masked: &str, text: &str| {
        let parts = Vec::from_iter(masked.split(MASK).map(regex::escape));
        regex::Regex::new(&format!("^{}$", parts.join(".*"))).is_ok_and(|it| it.is_match(text))
    };
    one == other || fits(one, other) || fits(other, one)
}

pub fn mask_keys<M, V>(map: &mut M)
where
    M: Default + IntoIterator<Item = (String, V)> + FromIterator<(String, V)>,
{
    *map = std::mem::take(map).into_iter().map(|(key, value)| (masked(&key), value)).collect();
}

pub fn mask_strings(json: &mut Value) {
    match json {
        Value::String(text) => {
            if let Cow::Owned(masked) = mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(mask_strings),
        Value::Object(fields) => fields.values_mut().for_each(mask_strings),
        _ => {}
    }
}

/// Masks the words of a command, where a value can hold spaces or be the word after its key, and
/// remembers their secrets.
pub fn mask_words<S: AsRef<str>>(words: &[S]) -> Vec<String> {
    let words = Vec::from_iter(words.iter().map(AsRef::as_ref));
    // Some flags are secret only for one program. A pattern takes a tab for the end of a word, and for no part of a value.
    let in_line = if words.len() > 1 { patterns::places_in(&words.join("\t")) } else { Vec::new() };
    let (mut start, mut before, mut all) = (0, "", Vec::new());
    for word in &words {
        remember_within(word);
        let end = start + word.len();
        let within = in_line.iter().filter(|place| start <= place.start && place.end <= end);
        let mut places = Vec::from_iter(within.map(|it| it.start - start..it.end - start));
        places.iter().for_each(|place| remember_value(&word[place.clone()]));
        if let Some((key, place)) = value_in(word, before) {
            remember(key, &word[place.clone()]);
            places.push(place);
        }
        all.push(places);
        (start, before) = (end + 1, word);
    }
    // A secret may be repeated before the word that gives it away.
    words
        .iter()
        .zip(all)
        .map(|(word, places)| hide_with(places, word, Reach::Name).into())
        .collect()
}

/// The key that makes a part of a command's word secret, and that part.
fn value_in<'a>(word: &'a str, before: &'a str) -> Option<(&'a str, Range<usize>)> {
    let is_flag = before.starts_with('-') && !before.contains(['=', ' ']);
    if is_flag && is_secret(before, word) && !word.starts_with("--") {
        return Some((before, 0..word.len()));
    }
    if let Some((name, password)) = word.split_once(':')
        && is_flag
        && patterns::is_login(before, name)
        && !password.starts_with("//")
    {
        let place = if password.is_empty() { 0..name.len() } else { name.len() + 1..word.len() };
        return Some(("password", place));
    }
    let (key, value) = word.split_once('=')?;
    (!key.contains([' ', '?', ';']) && is_secret(key, value))
        .then(|| (key, key.len() + 1..word.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_in_text_are_masked() {
        for (text, masked) in [
            ("postgres://app:p@ss/w@db/x", "postgres://app:******@db/x"),
            ("redis://:pw@cache", "redis://:******@cache"),
            ("jdbc:oracle:thin:scott/tiger@db", "jdbc:oracle:thin:scott/******@db"),
            ("jdbc:h2:mem:x;PASSWORD=a;MODE=b", "jdbc:h2:mem:x;PASSWORD=******;MODE=b"),
            ("http://h/?user=u&api_key=k&x=1", "http://h/?user=u&api_key=******&x=1"),
            ("java -Ddb.pass=a&b -jar x", "java -Ddb.pass=****** -jar x"),
            ("DB_PASSWORD='a b' ./run", "DB_PASSWORD=****** ./run"),
            ("run --client-secret abc now", "run --client-secret ****** now"),
            (r#"{"apiKey": "a b", "n": 1}"#, r#"{"apiKey": "******", "n": 1}"#),
            ("Authorization: Bearer abc.def", "Authorization: Bearer ******"),
            ("generated security password: 1f-2e", "generated security password: ******"),
            ("[user=sa, password=x y", "[user=sa, password=****** y"),
            ("Authorization: Token a1, from h", "Authorization: Token ****** from h"),
            ("Authorization: SSWS a1 sent", "Authorization: ****** sent"),
            (r#"Authorization: Digest nc=1, response="a1" x"#, "Authorization: Digest ****** x"),
            ("{'Authorization': 'Key a1'}", "{'Authorization': '******'}"),
            ("git clone https://a1@host/r", "git clone https://******@host/r"),
            ("curl -su me:a1 http://h", "curl -su me:****** http://h"),
            ("curl --user 'me:a b' h", "curl --user 'me:******' h"),
            ("curl -u sk_a1: h", "curl -u ******: h"),
            ("open me:a@1@tcp(db:3306)/x", "open me:******@tcp(db:3306)/x"),
            ("{'user': 'a', 'password': 'b c'}", "{'user': 'a', 'password': '******'}"),
            ("{User:a Password:b}", "{User:a Password:******}"),
            ("map[token:b user:a]", "map[token:****** user:a]"),
            (r#"{"password":"a\"b","n":1}"#, r#"{"password":"******","n":1}"#),
            (r#"{\"password\":\"a b\"}"#, r#"{\"password\":\"******\"}"#),
            ("--pass 'a b' --port 80", "--pass ****** --port 80"),
            ("cd x;TOKEN='a b' ./run", "cd x;TOKEN=****** ./run"),
            ("java '-Ddb.password=a b' -jar x", "java '-Ddb.password=******' -jar x"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "Error creating bean with name 'jwtToken': Injection failed",
            "a.BadCredentialsException: Bad credentials",
            "monkey=1 bypass=true",
            "http://localhost:8080/a?b=c",
            "passwordEncoder",
            "docker run -u 1000:1000 ssh://git@host",
            "redis-cli -u redis://cache",
            "at a.TokenStore.open(TokenStore.java:12)",
            "with --header 'Authorization: ...'.",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    /// Each secret is `%`. The lines are tried as one text, and as a command's words.
    #[test]
    fn the_secrets_of_common_commands_are_masked() {
        let lines = [
            "curl -H 'Cookie: theme=dark; sid=%' host",
            "curl -H 'X-Functions-Key: %' host",
            "curl -H 'PRIVATE-TOKEN:%' host",
            "curl --cookie sid=% host",
            "curl --oauth2-bearer % host",
            "curl https://hooks.slack.com/services/T01/B01/%aaaaaaaa",
            "curl https://discord.com/api/webhooks/123456789012345678/%",
            "app --bearer % --port 80",
            "app --db-pw=%",
            "app -p%",
            "app ghp_% sk_live_%",
            "app --tokenizer=a,password=%",
            "app --tokens %,b",
            "env DBPASS=% app",
            "env DB_PW=% app",
            "env GH_PAT=% app",
            "env PGPASSWORD=% psql",
            "env SECRET_KEY_BASE=% rails s",
            "env OTEL_EXPORTER_OTLP_HEADERS=x-team=% app",
            "java -Dotel.exporter.otlp.headers=x-team=% -jar a.jar",
            "java -Djavax.net.ssl.keyStorePassword=% -jar a.jar",
            "vault write auth/approle/login secret_id=%",
            "redis-server --masterauth %",
            "redis-cli -h db -a % ping",
            "sshpass -p % ssh -p 2222 host",
            "docker login -u me -p % host",
            "erl -setcookie %",
        ];
        for (number, line) in lines.into_iter().enumerate() {
            // Another for each, since a command's secrets are remembered.
            let secret = format!("Kq{number}x7Lm9z");
            let line = line.replace('%', &secret);
            assert!(!mask(&line).contains(&secret), "{line}");
            assert!(
                !mask_words(&shlex::split(&line).unwrap()).concat().contains(&secret),
                "{line}"
            );
        }
        assert_eq!(mask_words(&["mysql", "-uroot", "-pplum", "db"])[2], "-p******");
        assert_eq!(mask_words(&["a", "-H", "Authorization: Bearer j8", "url"])[3], "url");
    }

    #[test]
    fn the_harmless_words_of_common_commands_stay() {
        for line in [
            "vllm serve m --max-tokens 4096 --tokenizer=bert --max-num-batched-tokens 128000",
            "llm --tokenizer-mode slow --eos-token '</s>' --pad-token-id 0 --tokens-per-minute 900",
            "env TOKENIZERS_PARALLELISM=false GIT_ASKPASS=helper app",
            "code-server --auth=none --auth password --cert-key tls/site.pem",
            "jupyter lab --ServerApp.password='' --IdentityProvider.token=",
            "initdb --auth=scram-sha-256 --no-password data",
            "kube-apiserver --authorization-mode=RBAC --token-auth-file=/k/t --tls-private-key-file k",
            "uvicorn a:b --ssl-keyfile k --ssl-key /etc/ssl/private/site --token-ttl 3600",
            "java -Dprovider.a.token-uri=https://id/t -Dsecret.name=db -Dcache.bypass=all -jar a.jar",
            "java -Dpassword.encoder=bcrypt -Dauth=basic -Dtoken.enabled=true -jar a.jar",
            "docker run --name mysql -p3306:3306 -p127.0.0.1:80:80/tcp --password-stdin image",
            "javac -parameters -proc:none -p/opt/modules",
            "prom -promscrape.config=a -pidFile a -port 80 -p8080",
            "pytest -pno:cacheprovider --sort-key name --partition-key id",
            "ffmpeg -pass 2 -preset fast",
            "node --use-token server.js --cookie-name sid --compat old",
            r#"sh -c 'exec app --token "$TOKEN" --db=pg://me:${PW}@db --password "$(cat pw)"'"#,
            r#"sh -c 'curl -H "Authorization: Bearer $API_TOKEN" host'"#,
            "app --webhook-url=http://host/webhooks/order-created-notifications ghs_pictograms",
        ] {
            assert_eq!(mask(line), line);
            let words = shlex::split(line).unwrap();
            assert_eq!(mask_words(&words), words);
        }
    }

    #[test]
    fn a_token_is_known_by_its_shape_under_any_name() {
        let [printed, given] = ["aB3", "cD4"].map(|it| format!("npm_{}", it.repeat(12)));
        assert_eq!(mask_message(&format!("refused {printed}.")), "refused ******.");
        remember("REGISTRY", &given);
        assert_eq!(mask(&format!("fetch/{given}")), "fetch/******");
    }

    #[test]
    fn a_mask_may_stand_for_any_text() {
        assert!(could_be_equal("a.b=****** up", "a.b=c up") && could_be_equal("c", "******"));
        assert!(!could_be_equal("a.b=****** up", "a.b=c down") && !could_be_equal("a.", "ab"));
    }

    #[test]
    fn a_command_loses_whole_values_and_messages_lose_their_echoes() {
        let words = ["-Da.password=two words", "--token", "zq9x81k", "--port=80"];
        let masked = ["-Da.password=******", "--token", "******", "--port=80"];
        assert_eq!(mask_words(&words), masked);
        assert_eq!(mask_message("cannot use zq9x81k"), "cannot use ******");
    }

    #[test]
    fn a_tag_is_masked_whole_by_its_key_and_in_part_by_its_value() {
        assert_eq!(mask_tag("db.password", "plain"), MASK);
        assert_eq!(mask_tag("url", "pg://me:pw@db"), "pg://me:******@db");
        assert_eq!(mask_tag("beanName", "passwordEncoder"), "passwordEncoder");
    }

    #[test]
    fn only_a_long_value_of_a_secret_key_is_remembered() {
        [("API_TOKEN", "k3v9-w1x7"), ("PIN_SECRET", "4711"), ("REGION", "north-9")]
            .iter()
            .for_each(|(key, value)| remember(key, value));
        assert_eq!(mask_message("k3v9-w1x7 4711 north-9"), "****** 4711 north-9");
    }

    #[test]
    fn a_login_loses_its_password_and_a_users_id_stays() {
        let words = ["-u", "me:k2 w8", "-u", "1000:1000", "--user", "sk_77:"];
        assert_eq!(mask_words(&words), ["-u", "me:******", "-u", "1000:1000", "--user", "******:"]);
    }

    #[test]
    fn a_password_that_is_an_ordinary_word_leaves_names_as_they_are() {
        remember("DB_PASSWORD", "walnut");
        for name in ["walnut", "walnutStore", "com.walnut.App", "-Dprofile=walnut"] {
            assert_eq!(mask(name), name);
        }
        assert_eq!(mask("log in with walnut"), "log in with ******");
        assert_eq!(mask_message("'walnut'"), "'******'");
    }

    #[test]
    fn a_path_is_a_secret_unless_it_says_where_one_is() {
        remember("STORE_KEY", "/q7Zr+81c");
        remember("DB_PASSWORD_FILE", "/run/absent/db");
        remember("PWD", env!("CARGO_MANIFEST_DIR"));
        let places = concat!("/run/absent/db ", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(mask_message(&format!("/q7Zr+81c {places}")), format!("****** {places}"));
    }

    #[test]
    fn a_secret_flag_without_a_value_does_not_swallow_the_next_flag() {
        assert_eq!(mask_words(&["--password", "--port=80"]), ["--password", "--port=80"]);
    }
}
