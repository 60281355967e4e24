package dev.coldstart.probe;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The key under which Spring's test framework caches a context: its MergedContextConfiguration. */
final class TestConfiguration {
  /** The kind of each part of the key, and its getter. */
  private static final String[][] PARTS = {
    {"class", "getClasses"},
    {"location", "getLocations"},
    {"profile", "getActiveProfiles"},
    {"property", "getPropertySourceProperties"},
    {"property-file", "getPropertySourceLocations"},
    {"initializer", "getContextInitializerClasses"}
  };

  /** Only {@code equals} tells two customizers apart, so each is numbered by its first equal. */
  private static final List<Object> CUSTOMIZERS = new ArrayList<>();

  private TestConfiguration() {}

  /** As fields of a {@code context} line. None where a test calls Spring Boot by itself. */
  static synchronized List<String> fieldsOf(Iterable<?> initializers)
      throws ReflectiveOperationException {
    List<String> fields = new ArrayList<>();
    Object key = among(initializers);
    if (key == null) {
      return fields;
    }
    fields.add("testClass=" + Events.word(nameOf(Reflect.call(key, "getTestClass"))));
    for (String[] part : PARTS) {
      for (Object value : each(Reflect.get(key, part[1]))) {
        fields.add("key=" + part[0] + ":" + Events.word(Secrets.maskFlag(nameOf(value))));
      }
    }
    for (Object customizer : each(Reflect.get(key, "getContextCustomizers"))) {
      if (!CUSTOMIZERS.contains(customizer)) {
        CUSTOMIZERS.add(customizer);
      }
      String name = Events.word(customizer.getClass().getName());
      fields.add("key=customizer:" + name + "#" + CUSTOMIZERS.indexOf(customizer));
    }
    return fields;
  }

  /** Boot hands it to each customizer, from a field whose name differs by version. */
  private static Object among(Iterable<?> initializers) throws IllegalAccessException {
    for (Object initializer : initializers) {
      if (initializer.getClass().getName().startsWith("org.springframework.boot.test.")) {
        for (Field field : initializer.getClass().getDeclaredFields()) {
          if (field.getType().getName().endsWith(".MergedContextConfiguration")) {
            field.setAccessible(true);
            return field.get(initializer);
          }
        }
      }
    }
    return null;
  }

  private static Iterable<?> each(Object values) {
    if (values instanceof Object[]) {
      return Arrays.asList((Object[]) values);
    }
    return values == null ? new ArrayList<>() : (Iterable<?>) values;
  }

  static String nameOf(Object value) {
    return value instanceof Class ? ((Class<?>) value).getName() : String.valueOf(value);
  }
}
