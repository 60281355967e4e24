package dev.coldstart.probe;

import java.lang.annotation.Annotation;
import java.util.Collection;

/** The signs of what a call of {@code SpringApplication.run} is for. */
final class Roles {
  private static final String[] TEST_FRAMEWORKS = {
    "org.springframework.test.", "org.junit.", "org.testng."
  };

  private Roles() {}

  static boolean isTest(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      for (String framework : TEST_FRAMEWORKS) {
        if (frame.getClassName().startsWith(framework)) {
          return true;
        }
      }
    }
    return false;
  }

  static boolean isParent(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      if (frame.getMethodName().equals("configureAsChildIfNecessary")) {
        return true;
      }
    }
    return false;
  }

  /** Whether the real application may be yet to come. Kotlin's main class is never a source. */
  static boolean mayBeHelper(Class<?> mainClass, Collection<?> sources) {
    if (mainClass == null || sources.contains(mainClass)) {
      return false;
    }
    boolean hasApplication = false;
    for (Object source : sources) {
      hasApplication |= source instanceof Class && isApplication((Class<?>) source);
    }
    return !hasApplication || isApplication(mainClass);
  }

  private static boolean isApplication(Class<?> type) {
    for (Annotation annotation : type.getAnnotations()) {
      String name = annotation.annotationType().getName();
      if (name.endsWith(".SpringBootApplication") || name.endsWith(".SpringBootConfiguration")) {
        return true;
      }
    }
    return false;
  }
}
