package com.example.orders;

import java.time.Duration;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Planted cost: a wait, standing in for a call to a slow remote service. */
@Component
class TariffCacheWarmer {
  private final Map<String, Integer> percentByCountry;

  TariffCacheWarmer(@Value("${orders.tariff-delay:500ms}") Duration delay)
      throws InterruptedException {
    Thread.sleep(delay.toMillis());
    percentByCountry = Map.of("SE", 25, "PT", 23);
  }

  int percent(String country) {
    return percentByCountry.getOrDefault(country, 0);
  }
}
