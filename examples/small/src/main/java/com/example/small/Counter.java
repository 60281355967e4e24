package com.example.small;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** A server whose requests need a slow bean, so that lazy beans have a price. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "small.scenario", havingValue = "counter")
class Counter {
  private boolean hasGreeted;

  @Bean
  Object priceList() throws InterruptedException {
    Scenario.pause("prices", 500);
    return new Object();
  }

  @Bean
  @Lazy(false)
  AutoCloseable counterServer(BeanFactory beans) throws IOException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/prices",
        exchange -> {
          beans.getBean("priceList");
          greetOnce();
          exchange.sendResponseHeaders(204, -1);
        });
    server.start();
    return () -> server.stop(0);
  }

  private void greetOnce() throws IOException {
    try {
      if (!hasGreeted) {
        Scenario.pause("greeting", 0);
      }
      hasGreeted = true;
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
  }
}
