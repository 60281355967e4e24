package dev.coldstart.marks;

import java.time.Duration;
import java.util.Optional;

/** A mark, or a span that has ended. */
public final class Row {
  static final long INSTANT = -1;

  final long atNanos;
  final long totalNanos;
  private final String name;

  Row(String name, long atNanos, long totalNanos) {
    this.name = String.valueOf(name);
    this.atNanos = atNanos;
    this.totalNanos = totalNanos;
  }

  /** The name, as it was given. */
  public String name() {
    return name;
  }

  /** From process start to the mark, or to the span's end. */
  public Duration at() {
    return Duration.ofNanos(atNanos);
  }

  /** How long a span took. Empty for a mark. */
  public Optional<Duration> total() {
    return totalNanos == INSTANT ? Optional.empty() : Optional.of(Duration.ofNanos(totalNanos));
  }

  /** The name, safe for a terminal, and a span's total in brackets. */
  @Override
  public String toString() {
    StringBuilder title = new StringBuilder();
    for (char letter : name.toCharArray()) {
      if (Character.isISOControl(letter)) {
        title.append('\\').append("u{").append(Integer.toHexString(letter)).append('}');
      } else {
        title.append(letter);
      }
    }
    if (totalNanos != INSTANT) {
      title.append(" (").append(Timeline.millis(totalNanos)).append(')');
    }
    return title.toString();
  }
}
