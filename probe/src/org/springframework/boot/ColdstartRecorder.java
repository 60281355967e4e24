package org.springframework.boot;

import dev.coldstart.probe.Application;
import org.springframework.boot.context.metrics.buffering.BufferingApplicationStartup;
import org.springframework.core.metrics.ApplicationStartup;
import org.springframework.core.metrics.StartupStep;

/** Reports each step, and passes it on to the recorder that the application had. */
final class ColdstartRecorder implements ApplicationStartup {
  private final ApplicationStartup own;
  private final Application application;

  ColdstartRecorder(ApplicationStartup own, Application application) {
    this.own = own;
    this.application = application;
  }

  static ApplicationStartup around(ApplicationStartup recorder, Application application) {
    ApplicationStartup own = wrappedBy(recorder);
    if (own instanceof BufferingApplicationStartup) {
      return new ColdstartBufferingRecorder((BufferingApplicationStartup) own, application);
    }
    return new ColdstartRecorder(own, application);
  }

  /** The application's own recorder, whether or not one of ours stands around it. */
  static ApplicationStartup wrappedBy(ApplicationStartup recorder) {
    if (recorder instanceof ColdstartRecorder) {
      return ((ColdstartRecorder) recorder).own;
    }
    if (recorder instanceof ColdstartBufferingRecorder) {
      return ((ColdstartBufferingRecorder) recorder).own;
    }
    return recorder;
  }

  @Override
  public StartupStep start(String name) {
    return ColdstartStep.start(name, own, application);
  }
}
