//! A command that runs a container: `docker run` or `podman run`.

use super::wrapper::name_of;
use super::{Attach, Launch};

const ENGINES: [&str; 2] = ["docker", "podman"];

/// The long options of either client that take no value, before `run` and after it. All others take one.
const SWITCHES: &str = "debug noout remote syslog tls tlsverify transient-store \
    detach disable-content-trust env-host help http-proxy init interactive no-healthcheck no-hostname no-hosts \
    oom-kill-disable passwd privileged publish-all quiet read-only read-only-tmpfs replace rm rmi rootfs sig-proxy \
    tls-verify tty unsetenv-all use-api-socket";

/// The short options that coldstart has to know by their long names. The first take no value.
const SHORT_SWITCHES: [(char, &str); 7] = [
    ('d', "detach"),
    ('i', "interactive"),
    ('t', "tty"),
    ('P', "publish-all"),
    ('q', "quiet"),
    ('D', "debug"),
    ('r', "remote"),
];
const SHORT_OPTIONS: [(char, &str); 3] = [('a', "attach"), ('p', "publish"), ('v', "volume")];

/// With its dashes, and by its long name where that is known.
#[derive(Clone, Debug, PartialEq)]
pub struct ClientOption {
    pub name: String,
    pub value: Option<String>,
}

#[derive(Debug)]
pub struct ContainerRun<'a> {
    pub engine: &'static str,
    /// All that comes before `run`, and the options among that.
    pub client: &'a [String],
    pub client_options: Vec<ClientOption>,
    pub options: Vec<ClientOption>,
    pub image: &'a str,
    pub arguments: &'a [String],
}

impl ClientOption {
    pub fn words(&self) -> Vec<String> {
        match &self.value {
            Some(value) if self.name.starts_with("--") => vec![format!("{}={value}", self.name)],
            value => [&self.name].into_iter().chain(value).cloned().collect(),
        }
    }
}

/// The options at the start of these words, and the words after them.
fn options_in(mut words: &[String]) -> (Vec<ClientOption>, &[String]) {
    let mut all = Vec::new();
    while let Some((word, rest)) = words.split_first().filter(|it| it.0.starts_with('-')) {
        words = rest;
        let mut option = |name: String, is_switch: bool, attached: Option<&str>| {
            let is_next = attached.is_none() && !is_switch;
            let value = if is_next {
                words.split_off_first().cloned()
            } else {
                attached.map(str::to_owned)
            };
            all.push(ClientOption { name, value });
        };
        if word == "--" {
            break;
        }
        if let Some(long) = word.strip_prefix("--") {
            let (name, value) =
                long.split_once('=').map_or((long, None), |(name, it)| (name, Some(it)));
            option(format!("--{name}"), SWITCHES.split(' ').any(|it| it == name), value);
            continue;
        }
        for (at, letter) in word.char_indices().skip(1) {
            let long = |all: &[(char, &str)]| {
                all.iter().find(|it| it.0 == letter).map(|it| format!("--{}", it.1))
            };
            let (switch, rest) = (long(&SHORT_SWITCHES), &word[at + letter.len_utf8()..]);
            let is_switch = switch.is_some();
            let value = rest.strip_prefix('=').or((!is_switch && !rest.is_empty()).then_some(rest));
            option(
                switch.or(long(&SHORT_OPTIONS)).unwrap_or(format!("-{letter}")),
                is_switch,
                value,
            );
            if value.is_some() {
                break;
            }
        }
    }
    (all, words)
}

impl<'a> ContainerRun<'a> {
    /// None for any other command, and where the client is to be timed from outside.
    pub fn of(launch: &'a Launch) -> Option<Self> {
        Self::parse(&launch.command).filter(|_| launch.settings.attach != Attach::None)
    }

    fn parse(command: &'a [String]) -> Option<Self> {
        let at = usize::from(name_of(command.first()?) == "sudo");
        let engine = ENGINES
            .into_iter()
            .find(|it| command.get(at).is_some_and(|word| name_of(word) == *it))?;
        let (client_options, rest) = options_in(&command[at + 1..]);
        let client = &command[..command.len() - rest.len()];
        let (verb, rest) = rest[usize::from(rest.first()? == "container")..].split_first()?;
        let (options, rest) = options_in(rest);
        let (image, arguments) = rest.split_first().filter(|_| verb == "run")?;
        Some(Self { engine, client, client_options, options, image, arguments })
    }

    /// Of an option after `run`, in their order.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.options.iter().filter(move |it| it.name == name).filter_map(|it| it.value.as_deref())
    }

    /// The container's own port for one that is published under another number.
    pub fn inner_port(&self, port: u16) -> u16 {
        let inner = |mapping: &str| {
            let mut ports = mapping.split('/').next()?.rsplit(':').map(|it| it.parse::<u16>().ok());
            ports.next()?.filter(|_| ports.next() == Some(Some(port)))
        };
        self.values("--publish").find_map(inner).unwrap_or(port)
    }

    /// The files and folders of this machine that it is given, as they are written.
    pub fn mounted(&self) -> impl Iterator<Item = &str> {
        let volumes = self.values("--volume").filter_map(|it| Some(it.split_once(':')?.0));
        let fields = self.values("--mount").flat_map(|it| it.split(','));
        let sources =
            fields.filter_map(|it| it.strip_prefix("source=").or(it.strip_prefix("src=")));
        volumes.chain(sources).filter(|it| it.starts_with(['/', '.']))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        shlex::split(line).unwrap()
    }

    #[test]
    fn the_image_is_found_behind_options_of_any_form() {
        for (line, options) in [
            ("docker run app -v x", ""),
            ("sudo /bin/podman --root r -r container run --rm -e run app -v x", "--rm -e run"),
            (
                "docker -H h run -itp80:81 -eA=b --init=false app -v x",
                "--interactive --tty --publish=80:81 -e A=b --init=false",
            ),
            (
                "docker run -dm 1g --entrypoint '' --new-option a -- app -v x",
                "--detach -m 1g --entrypoint= --new-option=a",
            ),
        ] {
            let command = words(line);
            let run = ContainerRun::parse(&command).unwrap();
            assert_eq!((run.image, run.arguments), ("app", &words("-v x")[..]), "{line}");
            assert_eq!(
                Vec::from_iter(run.options.iter().flat_map(ClientOption::words)).join(" "),
                options
            );
        }
        for line in
            ["docker compose run app", "docker run --rm", "docker", "kubectl run app", "sudo"]
        {
            assert!(ContainerRun::parse(&words(line)).is_none(), "{line}");
        }
    }

    #[test]
    fn ports_and_mounts_are_read_from_its_options() {
        let command = words(
            "docker run -p 70 -p [::1]:90:80/tcp -v ./a:/a -v data:/d --mount type=bind,src=/b,dst=/b app",
        );
        let run = ContainerRun::parse(&command).unwrap();
        assert_eq!([70, 80, 90].map(|it| run.inner_port(it)), [70, 80, 80]);
        assert_eq!(Vec::from_iter(run.mounted()), ["./a", "/b"]);
    }
}
