package org.springframework.boot;

import dev.coldstart.probe.Application;
import java.util.function.Supplier;
import org.springframework.core.metrics.ApplicationStartup;
import org.springframework.core.metrics.StartupStep;

/** One step, reported as event lines and passed on to the application's own recorder. */
final class ColdstartStep implements StartupStep {
  private final StartupStep own;
  private final Application application;
  private final String name;
  private final long id;

  private ColdstartStep(StartupStep own, Application application, String name) {
    this.own = own;
    this.application = application;
    this.name = name;
    this.id = application.begin(name);
  }

  static StartupStep start(String name, ApplicationStartup recorder, Application application) {
    StartupStep own = recorder.start(name);
    return application.isRecorded() ? new ColdstartStep(own, application, name) : own;
  }

  @Override
  public String getName() {
    return own.getName();
  }

  @Override
  public long getId() {
    return own.getId();
  }

  @Override
  public Long getParentId() {
    return own.getParentId();
  }

  @Override
  public Tags getTags() {
    return own.getTags();
  }

  @Override
  public StartupStep tag(String key, String value) {
    own.tag(key, value);
    application.tag(id, key, value);
    return this;
  }

  @Override
  public StartupStep tag(String key, Supplier<String> value) {
    own.tag(key, value);
    application.tag(id, key, value);
    return this;
  }

  @Override
  public void end() {
    own.end();
    application.end(id, name);
  }
}
