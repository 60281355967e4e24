package com.example.small;

/**
 * The switches of this application, all system properties.
 *
 * <p>{@code -Dsmall.scenario=NAME} is one of {@code serve}, {@code fail}, {@code hang}, {@code
 * deadlock}, {@code initializers}, {@code exit}, {@code recorder}, {@code late-recorder}, {@code
 * background}, {@code parent}, {@code helper}, {@code only-helper}, {@code thread}, {@code idle},
 * {@code supplier}, {@code counter} and {@code causes}. Without one, this is a batch application
 * that exits by itself. {@code -Dsmall.jfr=true} gives its steps to the Flight Recorder.
 *
 * <p>{@code -Dsmall.main}, {@code .bean}, {@code .runner}, {@code .between}, {@code .index}, {@code
 * .prices} and {@code .greeting} plant a sleep of that many milliseconds. So does {@code .nested},
 * but only inside the executable jar, and {@code .conditions}, but only without Spring AOT. {@link
 * Work} has more.
 */
final class Scenario {
  private Scenario() {}

  static boolean is(String name) {
    return name.equals(System.getProperty("small.scenario"));
  }

  static void pause(String place, long defaultMillis) throws InterruptedException {
    Thread.sleep(Long.getLong("small." + place, defaultMillis));
  }
}
