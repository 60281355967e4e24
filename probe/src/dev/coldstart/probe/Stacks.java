package dev.coldstart.probe;

import java.util.ArrayList;
import java.util.List;

/** Exceptions and stacks as text, a line for each cause or frame. */
final class Stacks {
  /** Causes can form a ring. */
  private static final int MOST_CAUSES = 32;

  private static final int MOST_FRAMES = 48;
  private static final int LONGEST_CAUSE = 1000;

  private Stacks() {}

  /** The outermost cause, then the innermost ones that fit, down to the root. */
  static String causes(Throwable exception) {
    List<Throwable> chain = chain(exception);
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < chain.size(); i++) {
      if (i == 0 || i >= chain.size() - 4) {
        String cause =
            Secrets.maskMessage(chain.get(i).toString()).replace('\n', ' ').replace('\r', ' ');
        text.append(i == 0 ? "" : "\n").append(cause, 0, Math.min(cause.length(), LONGEST_CAUSE));
      }
    }
    return text.toString();
  }

  static String ofRootCause(Throwable exception) {
    List<Throwable> chain = chain(exception);
    return of(chain.get(chain.size() - 1).getStackTrace());
  }

  static String of(StackTraceElement[] frames) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < Math.min(frames.length, MOST_FRAMES); i++) {
      text.append(i == 0 ? "" : "\n").append(of(frames[i]));
    }
    return text.toString();
  }

  static String of(StackTraceElement frame) {
    StringBuilder text = new StringBuilder(frame.getClassName());
    text.append('.').append(frame.getMethodName());
    if (frame.getFileName() != null && frame.getLineNumber() > 0) {
      text.append('(').append(frame.getFileName()).append(':');
      text.append(frame.getLineNumber()).append(')');
    }
    return text.toString();
  }

  static List<Throwable> chain(Throwable exception) {
    List<Throwable> chain = new ArrayList<>();
    for (Throwable e = exception; e != null && chain.size() < MOST_CAUSES; e = e.getCause()) {
      chain.add(e);
    }
    return chain;
  }
}
