package dev.coldstart.marks;

import java.util.List;

/** The start-up so far. */
public final class Timeline {
  private final List<Row> rows;
  private final long dropped;

  Timeline(List<Row> rows, long dropped) {
    this.rows = List.copyOf(rows);
    this.dropped = dropped;
  }

  /** In time order. */
  public List<Row> rows() {
    return rows;
  }

  /** The marks and spans that came after the cap was reached. */
  public long dropped() {
    return dropped;
  }

  /** A table with the time from process start, the time since the row above, and the name. */
  @Override
  public String toString() {
    long last = rows.isEmpty() ? 0 : rows.get(rows.size() - 1).atNanos;
    StringBuilder table = new StringBuilder("start-up timeline (" + millis(last) + " to here):");
    long previous = 0;
    for (Row row : rows) {
      long at = row.atNanos;
      table.append('\n').append(padded(millis(at), 12));
      table.append(' ').append(padded("+" + millis(at - previous), 11)).append("  ").append(row);
      previous = at;
    }
    if (dropped > 0) {
      table.append("\n(" + dropped + " dropped past the cap of " + Recorder.CAP + ")");
    }
    return table.toString();
  }

  /** Not {@code String.format}, which is slow to load and follows the locale. */
  static String millis(long nanos) {
    long tenths = (nanos + 50_000) / 100_000;
    return tenths / 10 + "." + tenths % 10 + "ms";
  }

  private static String padded(String text, int width) {
    return " ".repeat(Math.max(0, width - text.length())) + text;
  }
}
