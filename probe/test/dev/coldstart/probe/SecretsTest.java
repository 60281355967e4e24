package dev.coldstart.probe;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
  @BeforeAll
  static void switchOn() {
    System.setProperty("mail.password", "from-a-property");
    System.setProperty("short.password", "12345");
    System.setProperty("key.store.secret.file", "/run/secrets/store");
    System.setProperty("store.secret", "/like-a-path");
    System.setProperty("signing.secret", "first line\nsecond-line");
    System.setProperty("db.url", "pg://me:inside-a-url@db");
    Secrets.noteArguments(
        new String[] {"--token", "after-a-flag", "--api-key=in-a-flag", "--name", "ordinary"});
    Secrets.switchOn();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          postgres://app:p@ss/w@db/x       | postgres://app:******@db/x
          jdbc:oracle:thin:scott/tiger@db  | jdbc:oracle:thin:scott/******@db
          jdbc:h2:mem:x;PASSWORD=a;MODE=b  | jdbc:h2:mem:x;PASSWORD=******;MODE=b
          /a?sig=abc&page=2                | /a?sig=******&page=2
          DB_PASSWORD='a b' ./run          | DB_PASSWORD=****** ./run
          run --client-secret abc now      | run --client-secret ****** now
          {"apiKey": "a b", "n": 1}        | {"apiKey": "******", "n": 1}
          Authorization: Bearer abc.def    | Authorization: Bearer ******
          Authorization: SSWS a1 sent      | Authorization: ****** sent
          https://a1@host/r                | https://******@host/r
          curl -u me:a1 h                  | curl -u me:****** h
          me:a1@tcp(db)/x                  | me:******@tcp(db)/x
          {'password': 'b c'}              | {'password': '******'}
          {User:a Password:b}              | {User:a Password:******}
          --pass 'a b' --port 80           | --pass ****** --port 80
          security password: 1f-2e         | security password: ******
          Cookie: a=b; sid=c d             | Cookie: ****** d
          app --db-pw=a -pK7x2m9           | app --db-pw=****** -p******
          mysql -u me -pplum db            | mysql -u me -p****** db
          """)
  void theValueGoesAndTheRestStays(String text, String masked) {
    assertEquals(masked, Secrets.mask(text));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "monkey=1 bypass=true",
        "http://localhost:8080/a?b=c",
        "passwordEncoder",
        "--max-tokens 4096 --tokenizer=bert --auth=none",
        "javac -parameters --token \"$TOKEN\""
      })
  void whatOnlyLooksLikeASecretStays(String text) {
    assertEquals(text, Secrets.mask(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"from-the-environment", "from-a-property", "after-a-flag", "in-a-flag"})
  void aMessageLosesAKnownSecretThatHasNoKey(String secret) {
    assertEquals("refused ****** twice", Secrets.maskMessage("refused " + secret + " twice"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"/like-a-path", "second-line", "inside-a-url"})
  void soDoesItLoseAPartOfAValue(String secret) {
    assertEquals("refused ******", Secrets.maskMessage("refused " + secret));
  }

  @ParameterizedTest
  @ValueSource(strings = {"12345", "/run/secrets/store", "ordinary"})
  void aShortValueAPathAndAnOrdinaryArgumentAreNotLookedFor(String value) {
    assertEquals("refused " + value, Secrets.maskMessage("refused " + value));
  }

  @Test
  void andATokenThatTellsWhatItIs() {
    assertEquals("refused ******", Secrets.maskMessage("refused ghp_madeUp12"));
  }

  @Test
  void aTagIsMaskedByItsKeyOrElseAsAMessage() {
    assertEquals("******", Secrets.maskTag("apiKey", "two words"));
    assertEquals("with ******", Secrets.maskTag("note", "with in-a-flag"));
    assertEquals("in-a-flag", Secrets.maskTag("beanName", "in-a-flag"));
  }

  @Test
  void aFlagLosesItsWholeValue() {
    assertEquals("-Ddb.password=******", Secrets.maskFlag("-Ddb.password=two words"));
    assertEquals("-Dmonkey=two words", Secrets.maskFlag("-Dmonkey=two words"));
    assertEquals("-Xmx1g", Secrets.maskFlag("-Xmx1g"));
  }

  @Test
  void aLongTextIsNotCutInsideAUrl() {
    String words = "a ".repeat(8185);
    assertEquals(words + "...", Secrets.mask(words + "db://user:a-long-password@host"));
  }
}
