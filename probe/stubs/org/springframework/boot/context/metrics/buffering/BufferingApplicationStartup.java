package org.springframework.boot.context.metrics.buffering;

import java.util.function.Predicate;
import org.springframework.core.metrics.ApplicationStartup;
import org.springframework.core.metrics.StartupStep;

public abstract class BufferingApplicationStartup implements ApplicationStartup {
  public BufferingApplicationStartup(int capacity) {}

  public abstract void startRecording();

  public abstract void addFilter(Predicate<StartupStep> filter);

  public abstract StartupTimeline getBufferedTimeline();

  public abstract StartupTimeline drainBufferedTimeline();
}
