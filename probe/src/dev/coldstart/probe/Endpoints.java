package dev.coldstart.probe;

import java.util.Map;

/** The requests that Spring MVC or WebFlux maps to methods, the actuator's among them. */
final class Endpoints {
  private Endpoints() {}

  static void write(Object factory) throws ReflectiveOperationException {
    for (String name : (String[]) Reflect.call(factory, "getSingletonNames")) {
      Object bean = BeanFacts.singleton(factory, name);
      if (bean != null && isMapping(bean.getClass())) {
        for (Object mapping : ((Map<?, ?>) Reflect.call(bean, "getHandlerMethods")).keySet()) {
          Events.fact("endpoint", shortened(mapping.toString()));
        }
      }
    }
  }

  private static boolean isMapping(Class<?> type) {
    return type != null
        && (type.getName().endsWith(".AbstractHandlerMethodMapping")
            || isMapping(type.getSuperclass()));
  }

  /** The methods and paths of a text such as {@code {GET [/orders], produces [text/plain]}}. */
  static String shortened(String mapping) {
    return mapping
        .replaceAll("^\\{ ?|(, (params|headers|consumes|produces|version) .*)?}$", "")
        .replaceAll("(^| )\\[(.*?)](?= |$)", "$1$2");
  }
}
