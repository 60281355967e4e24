package org.springframework.core.metrics;

import java.util.function.Supplier;

public interface StartupStep {
  String getName();

  long getId();

  Long getParentId();

  StartupStep tag(String key, String value);

  StartupStep tag(String key, Supplier<String> value);

  Tags getTags();

  void end();

  interface Tags {}
}
