package dev.coldstart.probe;

import java.util.HashMap;
import java.util.Map;

/** Numbers the frames of samples, so that each is written out once. */
final class FrameIds {
  private final Map<StackTraceElement, Integer> ids = new HashMap<>();
  private final int first;

  FrameIds() {
    this(0);
  }

  FrameIds(int first) {
    this.first = first;
  }

  /** Writes the event with the ids of the {@code count} innermost frames, outermost first. */
  void write(String prefix, CharSequence event, StackTraceElement[] stack, int count) {
    Events.append(lines(prefix, event, stack, count));
  }

  String lines(String prefix, CharSequence event, StackTraceElement[] stack, int count) {
    StringBuilder lines = new StringBuilder();
    StringBuilder line = new StringBuilder(prefix).append(event);
    for (int i = count - 1; i >= 0; i--) {
      Integer id = ids.get(stack[i]);
      if (id == null) {
        id = first + ids.size();
        ids.put(stack[i], id);
        lines.append(prefix).append("frame ").append(id.intValue()).append(' ');
        lines.append(Events.code(Stacks.of(stack[i]))).append('\n');
      }
      line.append(' ').append(id.intValue());
    }
    return lines.append(line).append('\n').toString();
  }
}
