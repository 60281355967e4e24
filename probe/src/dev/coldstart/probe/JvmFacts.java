package dev.coldstart.probe;

import java.lang.management.ManagementFactory;

/**
 * What a comparison needs to know of this JVM. Written after ready, so it costs the run nothing.
 */
final class JvmFacts {
  private JvmFacts() {}

  static void write() throws ReflectiveOperationException {
    Events.fact("jdk", System.getProperty("java.version"));
    Events.fact("jdk.vendor", System.getProperty("java.vendor"));
    Events.fact("jvm.sharing", System.getProperty("java.vm.info", "").contains("sharing"));
    Events.fact("processors", Runtime.getRuntime().availableProcessors());
    writeModules();
    // Last, because a runtime cut down with jlink may lack the management module.
    Events.fact("jvm.startAt", ThisProcess.jvmStart());
    for (String flag : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
      Events.fact("jvm.flag", Secrets.maskFlag(flag));
    }
  }

  private static void writeModules() throws ReflectiveOperationException {
    Class<?> layers;
    try {
      layers = Class.forName("java.lang.ModuleLayer");
    } catch (ClassNotFoundException java8) {
      return;
    }
    Object boot = layers.getMethod("boot").invoke(null);
    for (Object module : (Iterable<?>) Reflect.call(boot, "modules")) {
      Events.fact("module", Reflect.call(module, "getName"));
    }
  }
}
