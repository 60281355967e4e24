package org.springframework.boot;

import dev.coldstart.probe.Application;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.Ordered;

/**
 * Gives a management context a recorder, which it does not inherit from its parent. Boot 3 and
 * later ask each factory in turn, and this one answers with what the others make.
 */
public final class ColdstartContextFactory implements ApplicationContextFactory, Ordered {
  public ColdstartContextFactory() {}

  @Override
  public int getOrder() {
    return Integer.MIN_VALUE;
  }

  @Override
  public ConfigurableApplicationContext create(WebApplicationType type) {
    long entered = System.nanoTime();
    if (!Application.isStarting() || !isAskedForManagement()) {
      return null;
    }
    ConfigurableApplicationContext context = ApplicationContextFactory.DEFAULT.create(type);
    try {
      Application management = Application.management(entered, context);
      context.setApplicationStartup(
          ColdstartRecorder.around(context.getApplicationStartup(), management));
    } catch (Throwable e) {
      Application.report(e);
    }
    return context;
  }

  /** And not by itself. */
  private static boolean isAskedForManagement() {
    StackTraceElement[] stack = new Throwable().getStackTrace();
    for (int i = 2; i < stack.length; i++) {
      if (stack[i].getClassName().equals(ColdstartContextFactory.class.getName())) {
        return false;
      } else if (stack[i].getClassName().endsWith(".ManagementContextFactory")) {
        return true;
      }
    }
    return false;
  }
}
