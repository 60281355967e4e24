package com.example.small;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.event.ApplicationStartingEvent;
import org.springframework.boot.context.metrics.buffering.BufferingApplicationStartup;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.metrics.jfr.FlightRecorderApplicationStartup;

/** Starts in about a second, in the way that {@link Scenario} selects. */
@SpringBootApplication
public class SmallApplication {
  private static final int BUFFER_SIZE = 4096;

  public static void main(String[] args) throws InterruptedException {
    Scenario.pause("main", 0);
    if (SmallApplication.class.getClassLoader() != ClassLoader.getSystemClassLoader()) {
      Scenario.pause("nested", 0);
    }
    if (!Boolean.getBoolean("spring.aot.enabled") && !Boolean.getBoolean("spring.aot.processing")) {
      Scenario.pause("conditions", 0);
    }
    if (Scenario.is("parent")) {
      new SpringApplicationBuilder(Parent.class).child(SmallApplication.class).run(args);
      return;
    }
    if (Scenario.is("helper") || Scenario.is("only-helper")) {
      SpringApplication helper = new SpringApplication(Parent.class);
      helper.setWebApplicationType(WebApplicationType.NONE);
      helper.run(args).close();
      Scenario.pause("between", 0);
    }
    if (Scenario.is("only-helper")) {
      return;
    }
    SpringApplication application = new SpringApplication(SmallApplication.class);
    if (Scenario.is("recorder")) {
      application.setApplicationStartup(new BufferingApplicationStartup(BUFFER_SIZE));
    } else if (Boolean.getBoolean("small.jfr")) {
      application.setApplicationStartup(new FlightRecorderApplicationStartup());
    } else if (Scenario.is("late-recorder")) {
      application.addListeners(new LateRecorder());
    } else if (Scenario.is("supplier")) {
      application.addInitializers(
          (GenericApplicationContext context) -> context.registerBean(Object.class, Object::new));
    }
    if (Scenario.is("thread")) {
      Thread other = Work.thread(() -> application.run(args));
      other.start();
      other.join();
      return;
    }
    application.run(args);
    if (Scenario.is("serve")) {
      Thread.currentThread().join();
    }
  }

  @Configuration(proxyBeanMethods = false)
  static class Parent {}

  /** Replaces the recorder from a listener, as start-up libraries do. */
  static class LateRecorder implements ApplicationListener<ApplicationStartingEvent> {
    @Override
    public void onApplicationEvent(ApplicationStartingEvent event) {
      event
          .getSpringApplication()
          .setApplicationStartup(new BufferingApplicationStartup(BUFFER_SIZE));
    }
  }
}
