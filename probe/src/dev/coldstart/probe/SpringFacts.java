package dev.coldstart.probe;

import java.io.File;
import java.security.CodeSource;

/** What the context knows of itself. It reads definitions only: a look-up could create a bean. */
final class SpringFacts {
  private static final String RECORDER_BEAN = "applicationStartup";

  private SpringFacts() {}

  /**
   * The context offers its recorder as a bean. Where that is of the application's own class, it may
   * be injected by that type, which the probe's wrapper does not have.
   */
  static void keepInjectable(Object context, Object ownRecorder)
      throws ReflectiveOperationException {
    if (ownRecorder.getClass().getName().startsWith("org.springframework.")) {
      return;
    }
    Object factory = Reflect.call(context, "getBeanFactory");
    if (!(Boolean) Reflect.call(factory, "containsLocalBean", RECORDER_BEAN)) {
      Reflect.call(factory, "registerSingleton", RECORDER_BEAN, ownRecorder);
    }
  }

  /** Null for one that is closed, and has forgotten its wiring. */
  static Object ifOpen(Object context) {
    try {
      return Boolean.TRUE.equals(Reflect.get(context, "isActive")) ? context : null;
    } catch (ReflectiveOperationException | RuntimeException e) {
      return null;
    }
  }

  static void write(Class<?> springApplication, Class<?> mainClass, Object context)
      throws ReflectiveOperationException {
    Class<?> version =
        Class.forName(
            "org.springframework.boot.SpringBootVersion", true, springApplication.getClassLoader());
    Events.fact("boot", version.getMethod("getVersion").invoke(null));
    Events.fact("packaging", packaging(springApplication, mainClass));
    CodeSource boot = springApplication.getProtectionDomain().getCodeSource();
    Events.fact("pathLength", boot == null ? null : String.valueOf(boot.getLocation()).length());
    if (context == null) {
      return;
    }
    Object environment = Reflect.call(context, "getEnvironment");
    for (String profile : (String[]) Reflect.call(environment, "getActiveProfiles")) {
      Events.fact("profile", profile);
    }
    Events.fact("port", Reflect.call(environment, "getProperty", "local.server.port"));
    Object factory = Reflect.call(context, "getBeanFactory");
    String[] names = (String[]) Reflect.call(factory, "getBeanDefinitionNames");
    // Until the configuration is frozen, post-processors may still be adding definitions.
    if ((Boolean) Reflect.call(factory, "isConfigurationFrozen")) {
      Events.fact("beanCount", names.length);
    }
    BeanFacts.write(factory);
    Events.fact("wiring", "written");
    Conditions.write(factory);
    Endpoints.write(factory);
  }

  private static String packaging(Class<?> springApplication, Class<?> mainClass) {
    String loader = springApplication.getClassLoader().getClass().getName();
    if (loader.startsWith("org.springframework.boot.loader.")) {
      boolean unpacked = new File(System.getProperty("java.class.path", "")).isDirectory();
      return unpacked ? "unpacked executable jar" : "executable jar";
    }
    CodeSource source = mainClass == null ? null : mainClass.getProtectionDomain().getCodeSource();
    boolean inJar = source != null && String.valueOf(source.getLocation()).endsWith(".jar");
    return inJar ? "extracted jar" : "class directory";
  }
}
