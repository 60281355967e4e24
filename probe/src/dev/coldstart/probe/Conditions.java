package dev.coldstart.probe;

import java.util.Map;

/** Boot's report of the conditions that it evaluated. */
final class Conditions {
  private Conditions() {}

  static void write(Object factory) throws ReflectiveOperationException {
    Object report = BeanFacts.singleton(factory, "autoConfigurationReport");
    if (report == null) {
      return;
    }
    Map<?, ?> bySource = (Map<?, ?>) Reflect.call(report, "getConditionAndOutcomesBySource");
    for (Map.Entry<?, ?> source : bySource.entrySet()) {
      boolean isMatched = (Boolean) Reflect.call(source.getValue(), "isFullMatch");
      StringBuilder reason = new StringBuilder();
      for (Object evaluated : (Iterable<?>) source.getValue()) {
        Object outcome = Reflect.call(evaluated, "getOutcome");
        Object message = Reflect.call(outcome, "getMessage");
        if (message != null && Reflect.call(outcome, "isMatch").equals(isMatched)) {
          reason.append(reason.length() == 0 ? "" : "; ").append(message);
        }
      }
      write(source.getKey(), isMatched ? "matched " : "notMatched ", reason.toString());
    }
    for (Object name : (Iterable<?>) Reflect.call(report, "getUnconditionalClasses")) {
      write(name, "unconditional", "");
    }
    for (Object name : (Iterable<?>) Reflect.call(report, "getExclusions")) {
      write(name, "excluded", "");
    }
  }

  private static void write(Object name, String outcome, String reason) {
    String line =
        "condition "
            + Events.word(name.toString())
            + " "
            + outcome
            + Events.code(Secrets.maskMessage(reason));
    Events.write(System.nanoTime(), line);
  }
}
