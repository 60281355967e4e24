package org.springframework.boot;

import java.time.Duration;
import org.springframework.context.ConfigurableApplicationContext;

/** Only the methods whose signatures are the same on every Boot line that has them. */
public interface SpringApplicationRunListener {
  void contextPrepared(ConfigurableApplicationContext context);

  void contextLoaded(ConfigurableApplicationContext context);

  void started(ConfigurableApplicationContext context, Duration timeTaken);

  void ready(ConfigurableApplicationContext context, Duration timeTaken);

  void failed(ConfigurableApplicationContext context, Throwable exception);
}
