package com.example.orders;

import org.springframework.stereotype.Component;

/**
 * Cheap, but created before the slow bean that it needs, so a ranking by total time blames it for
 * that bean's wait.
 */
@Component
class ReportTemplateRegistry {
  private final TariffCacheWarmer tariffs;

  ReportTemplateRegistry(TariffCacheWarmer tariffs) {
    this.tariffs = tariffs;
  }

  String footer(String country) {
    return "Prices include a tariff of " + tariffs.percent(country) + "%.";
  }
}
