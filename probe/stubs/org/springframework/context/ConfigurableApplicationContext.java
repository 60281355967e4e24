package org.springframework.context;

import org.springframework.core.metrics.ApplicationStartup;

public interface ConfigurableApplicationContext {
  ApplicationStartup getApplicationStartup();

  void setApplicationStartup(ApplicationStartup startup);
}
