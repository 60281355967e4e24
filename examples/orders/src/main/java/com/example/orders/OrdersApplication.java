package com.example.orders;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.metrics.buffering.BufferingApplicationStartup;
import org.springframework.core.metrics.jfr.FlightRecorderApplicationStartup;

/**
 * An ordinary service. Nothing in it knows of coldstart.
 *
 * <p>{@code -Dorders.recorder=buffer} or {@code jfr} gives it one of Spring's own recorders, for
 * the benchmark that sets them beside coldstart.
 */
@SpringBootApplication
public class OrdersApplication {
  private static final int BUFFER_SIZE = 8192;

  public static void main(String[] args) {
    SpringApplication application = new SpringApplication(OrdersApplication.class);
    switch (System.getProperty("orders.recorder", "")) {
      case "buffer" ->
          application.setApplicationStartup(new BufferingApplicationStartup(BUFFER_SIZE));
      case "jfr" -> application.setApplicationStartup(new FlightRecorderApplicationStartup());
      default -> {}
    }
    application.run(args);
  }
}
