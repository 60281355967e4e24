package org.springframework.boot;

import dev.coldstart.probe.Application;
import java.time.Duration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.metrics.ApplicationStartup;

/**
 * The hook. Boot builds one at the top of each {@code SpringApplication.run}.
 *
 * <p>It lives in Boot's package because {@code Lookup.defineClass} can define a class nowhere else.
 */
public final class ColdstartListener implements SpringApplicationRunListener {
  private final SpringApplication spring;
  private final Application application;

  /** The recorder is set here: any later, Boot's own steps would go to the previous one. */
  public ColdstartListener(SpringApplication spring, String[] args) {
    long entered = System.nanoTime();
    this.spring = spring;
    application =
        Application.running(
            entered, spring.getMainApplicationClass(), SpringApplication.class, args);
    try {
      spring.setApplicationStartup(
          ColdstartRecorder.around(spring.getApplicationStartup(), application));
    } catch (Throwable e) {
      Application.report(e);
    }
  }

  @Override
  public void contextPrepared(ConfigurableApplicationContext context) {
    follow(context);
    try {
      application.isMadeOf(spring.getAllSources(), spring.getInitializers());
    } catch (Throwable e) {
      Application.report(e);
    }
  }

  @Override
  public void contextLoaded(ConfigurableApplicationContext context) {
    follow(context);
  }

  /** A listener or an initializer may have replaced the recorder since the constructor ran. */
  private void follow(ConfigurableApplicationContext context) {
    try {
      ApplicationStartup recorder =
          ColdstartRecorder.around(context.getApplicationStartup(), application);
      context.setApplicationStartup(recorder);
      application.hasContext(context, ColdstartRecorder.wrappedBy(recorder));
    } catch (Throwable e) {
      Application.report(e);
    }
  }

  @Override
  public void started(ConfigurableApplicationContext context, Duration timeTaken) {
    application.started(timeTaken);
  }

  @Override
  public void ready(ConfigurableApplicationContext context, Duration timeTaken) {
    application.readyAfter(timeTaken);
  }

  @Override
  public void failed(ConfigurableApplicationContext context, Throwable exception) {
    application.failed(exception);
  }
}
