package org.springframework.core.metrics;

public interface ApplicationStartup {
  StartupStep start(String name);
}
