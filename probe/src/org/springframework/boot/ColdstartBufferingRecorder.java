package org.springframework.boot;

import dev.coldstart.probe.Application;
import java.util.function.Predicate;
import org.springframework.boot.context.metrics.buffering.BufferingApplicationStartup;
import org.springframework.boot.context.metrics.buffering.StartupTimeline;
import org.springframework.core.metrics.StartupStep;

/**
 * Stands around an application's own buffer. {@code /actuator/startup} exists only while the
 * recorder has this superclass, so it is kept, and all of it is passed on.
 */
final class ColdstartBufferingRecorder extends BufferingApplicationStartup {
  final BufferingApplicationStartup own;
  private final Application application;

  ColdstartBufferingRecorder(BufferingApplicationStartup own, Application application) {
    super(0);
    this.own = own;
    this.application = application;
  }

  @Override
  public StartupStep start(String name) {
    return ColdstartStep.start(name, own, application);
  }

  @Override
  public void startRecording() {
    own.startRecording();
  }

  @Override
  public void addFilter(Predicate<StartupStep> filter) {
    own.addFilter(filter);
  }

  @Override
  public StartupTimeline getBufferedTimeline() {
    return own.getBufferedTimeline();
  }

  @Override
  public StartupTimeline drainBufferedTimeline() {
    return own.drainBufferedTimeline();
  }
}
