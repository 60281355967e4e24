package dev.coldstart.probe;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The patterns of {@code secrets.txt}, which are compiled when the first text needs them. Where
 * they cannot be applied, the whole text is masked.
 */
final class SecretPatterns {
  /** Some patterns take a time that grows with the square of the text. */
  private static final int LONGEST = 16 * 1024;

  private static final List<Pattern> IN_TEXT = new ArrayList<>();
  private static final List<Pattern> WITH_KEY = new ArrayList<>();
  private static final List<String> KEEPS = new ArrayList<>();
  private static final Map<String, String> PARTS = new HashMap<>();
  private static final Pattern WHOLE_KEY = load();

  private SecretPatterns() {}

  private static Pattern load() {
    try (InputStream in = SecretPatterns.class.getResourceAsStream("secrets.txt")) {
      for (String line : new String(Streams.readAll(in), StandardCharsets.UTF_8).split("\r?\n")) {
        String name = line.substring(0, Math.max(0, line.indexOf(' ')));
        String pattern = line.substring(line.indexOf(' ') + 1);
        if (name.equals("mask") || name.equals("key")) {
          for (Map.Entry<String, String> part : PARTS.entrySet()) {
            pattern = pattern.replace("<" + part.getKey() + ">", part.getValue());
          }
          Pattern compiled = Pattern.compile(pattern);
          IN_TEXT.add(compiled);
          if (name.equals("key")) {
            WITH_KEY.add(compiled);
          }
        } else if (name.equals("keep")) {
          KEEPS.add("(?:" + pattern + ")");
        } else {
          PARTS.put(name, pattern);
        }
      }
      return Pattern.compile(PARTS.get("KEY") + "$");
    } catch (IOException | RuntimeException e) {
      return null;
    }
  }

  static boolean isSecret(String key, String value) {
    return WHOLE_KEY == null || (WHOLE_KEY.matcher(key).find() && !Kept.has(key, value));
  }

  /** Compiled when something is first found. */
  private static final class Kept {
    private static final Pattern ANY = Pattern.compile(String.join("|", KEEPS));
    private static final Pattern SIGNS = Pattern.compile("^[^A-Za-z0-9]+|[^A-Za-z0-9]+$");

    static boolean has(String key, String value) {
      return ANY.matcher(SIGNS.matcher(key).replaceAll("") + "=" + unquoted(value)).find();
    }
  }

  private static String unquoted(String value) {
    return String.valueOf(value).replaceAll("^[\"']+|[\"']+$", "");
  }

  /** That of the last match, or null where it is none after all. */
  private static String secretOf(Matcher matcher, String text) {
    int end = matcher.groupCount() > 1 ? matcher.start(2) : matcher.end();
    String value = text.substring(matcher.end(1), end);
    String key = WITH_KEY.contains(matcher.pattern()) ? matcher.group(1) : "";
    return Kept.has(key, value) ? null : unquoted(value);
  }

  /** The secrets in a URL, a list of options or JSON. */
  static List<String> secretsIn(String text) {
    List<String> found = new ArrayList<>();
    try {
      for (Pattern pattern : IN_TEXT) {
        Matcher matcher = pattern.matcher(text).region(0, Math.min(text.length(), LONGEST));
        while (matcher.find()) {
          String secret = secretOf(matcher, text);
          if (secret != null) {
            found.add(secret);
          }
        }
      }
    } catch (StackOverflowError longQuotedValue) {
      found.add(text);
    }
    return found;
  }

  static String mask(String text) {
    if (WHOLE_KEY == null) {
      return Secrets.MASK;
    }
    // At a space, so that no URL loses the @ that gives its password away.
    String masked =
        text.length() > LONGEST
            ? text.substring(0, text.lastIndexOf(' ', LONGEST) + 1) + "..."
            : text;
    try {
      for (Pattern pattern : IN_TEXT) {
        Matcher matcher = pattern.matcher(masked);
        String hidden = "$1" + Secrets.MASK + (matcher.groupCount() > 1 ? "$2" : "");
        StringBuffer next = new StringBuffer();
        while (matcher.find()) {
          matcher.appendReplacement(next, secretOf(matcher, masked) == null ? "$0" : hidden);
        }
        masked = matcher.appendTail(next).toString();
      }
      return masked;
    } catch (StackOverflowError longQuotedValue) {
      return Secrets.MASK;
    }
  }
}
