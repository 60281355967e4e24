package org.springframework.boot;

import org.springframework.context.ConfigurableApplicationContext;

public interface ApplicationContextFactory {
  ApplicationContextFactory DEFAULT = null;

  ConfigurableApplicationContext create(WebApplicationType type);
}
