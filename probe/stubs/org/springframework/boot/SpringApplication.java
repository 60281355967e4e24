package org.springframework.boot;

import java.util.Set;
import org.springframework.core.metrics.ApplicationStartup;

public abstract class SpringApplication {
  public abstract ApplicationStartup getApplicationStartup();

  public abstract void setApplicationStartup(ApplicationStartup startup);

  public abstract Class<?> getMainApplicationClass();

  public abstract Set<Object> getAllSources();

  public abstract Set<?> getInitializers();
}
