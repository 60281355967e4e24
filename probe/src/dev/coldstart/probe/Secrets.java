package dev.coldstart.probe;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Masks secrets where the lines go somewhere that outlives the start: a log, or a file of the
 * user's. Under coldstart the file is private and its reader masks, so this does nothing.
 */
final class Secrets {
  static final String MASK = "******";

  private static volatile boolean isOn;
  private static volatile String[] arguments = {};

  private Secrets() {}

  static void switchOn() {
    isOn = true;
  }

  /** The application's, whose secret values a message may repeat. */
  static void noteArguments(String[] given) {
    if (given != null && given.length > 0) {
      arguments = given.clone();
    }
  }

  /** Names, which are nearly all of a start's text, cost no pattern. */
  static String mask(String text) {
    return isOn && !isPlain(text) ? SecretPatterns.mask(text) : text;
  }

  private static boolean isPlain(String text) {
    boolean hasFlag = text.startsWith("-") || text.contains(" -");
    return text.indexOf('=') < 0 && text.indexOf(':') < 0 && !hasFlag;
  }

  /** For an exception, which may quote a secret without its key. */
  static String maskMessage(String text) {
    if (!isOn) {
      return text;
    }
    String masked = text;
    for (String secret : Known.VALUES) {
      masked = masked.replace(secret, MASK);
    }
    return SecretPatterns.mask(masked);
  }

  static String maskTag(String key, String value) {
    if (!isOn || key == null || isUsual(key)) {
      return mask(value);
    }
    return SecretPatterns.isSecret(key, value) ? MASK : maskMessage(value);
  }

  /** Spring's own tags that hold only names and counts. */
  private static boolean isUsual(String key) {
    return key.equals("beanName")
        || key.equals("beanType")
        || key.equals("mainApplicationClass")
        || key.equals("postProcessor")
        || key.equals("classCount")
        || key.equals("repository")
        || key.equals("factory");
  }

  /** A flag's value may hold spaces. */
  static String maskFlag(String flag) {
    String key = isOn ? secretKeyOf(flag) : null;
    return key == null ? flag : key + "=" + MASK;
  }

  private static String secretKeyOf(String word) {
    String key = word.substring(0, Math.max(0, word.indexOf('=')));
    boolean isKey = key.indexOf(' ') < 0 && key.indexOf('?') < 0 && key.indexOf(';') < 0;
    return isKey && SecretPatterns.isSecret(key, word.substring(word.indexOf('=') + 1))
        ? key
        : null;
  }

  /** The secrets in the variables, the properties and the arguments. */
  private static final class Known {
    /** A shorter value would be found in ordinary words and numbers. */
    private static final int SHORTEST = 6;

    static final List<String> VALUES = new ArrayList<>();

    static {
      for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
        add(variable.getKey(), variable.getValue());
      }
      for (String name : System.getProperties().stringPropertyNames()) {
        add(name, System.getProperty(name));
      }
      String previous = "";
      for (String word : arguments) {
        int equals = word.indexOf('=');
        if (equals > 0) {
          add(word.substring(0, equals), word.substring(equals + 1));
        } else if (previous.startsWith("-") && previous.indexOf('=') < 0) {
          add(previous, word);
        }
        previous = word;
      }
    }

    private static void add(String key, String value) {
      if (value == null || value.length() < SHORTEST) {
        return;
      }
      if (SecretPatterns.isSecret(key, value) && !isPath(value)) {
        addLines(value);
      }
      // The patterns are slow in a JVM that has just started, and a class path is long.
      if (!isPlain(value) && !key.toLowerCase(Locale.ROOT).endsWith("path")) {
        for (String secret : SecretPatterns.secretsIn(value)) {
          addLines(secret);
        }
      }
    }

    private static boolean isPath(String value) {
      return value.startsWith("/") && new File(value).exists();
    }

    private static void addLines(String value) {
      for (String line : value.split("\n")) {
        if (line.trim().length() >= SHORTEST) {
          VALUES.add(line.trim());
        }
      }
    }
  }
}
