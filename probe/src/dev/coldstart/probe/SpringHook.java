package dev.coldstart.probe;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.net.URISyntaxException;
import java.security.ProtectionDomain;
import java.util.jar.JarFile;

/**
 * Defines the hook's classes in the loader that holds Spring Boot, and only then shows Boot the
 * {@code spring.factories} that names them: a name that does not resolve would stop the
 * application.
 */
final class SpringHook implements ClassFileTransformer {
  private static final String SPRING_APPLICATION = "org/springframework/boot/SpringApplication";
  private static final String[] CLASSES = {
    "ColdstartStep",
    "ColdstartRecorder",
    "ColdstartBufferingRecorder",
    "ColdstartListener",
    "ColdstartContextFactory"
  };

  private static final String[] LAUNCHERS = {
    "org/springframework/boot/loader/Launcher.class",
    "org/springframework/boot/loader/launch/Launcher.class"
  };

  private static volatile boolean isOnClassPath;

  private final Instrumentation instrumentation;
  private boolean announced;

  private SpringHook(Instrumentation instrumentation) {
    this.instrumentation = instrumentation;
  }

  static void install(Instrumentation instrumentation, long entered) {
    SpringHook hook = new SpringHook(instrumentation);
    ClassLoader system = ClassLoader.getSystemClassLoader();
    isOnClassPath = system.getResource(SPRING_APPLICATION + ".class") != null;
    if (!isOnClassPath) {
      instrumentation.addTransformer(hook);
    }
    Cost.since(entered);
    if (isOnClassPath) {
      hook.attachTo(system);
    }
  }

  /** Whether Spring Boot is on the class path, or the launcher of its executable jars is. */
  static boolean isExpected() {
    boolean isThere = isOnClassPath;
    for (String launcher : LAUNCHERS) {
      isThere = isThere || ClassLoader.getSystemResource(launcher) != null;
    }
    return isThere;
  }

  /** Changes no bytes: it only learns which loader gets Spring Boot. */
  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
    if (loader != null && old == null && SPRING_APPLICATION.equals(name)) {
      attachTo(loader);
      // An executable jar has one Boot. A servlet container may load more, and each will see the
      // factories file, so there the transformer stays.
      if (loader.getClass().getName().startsWith("org.springframework.boot.loader.")) {
        instrumentation.removeTransformer(this);
      }
    }
    return null;
  }

  private synchronized void attachTo(ClassLoader loader) {
    if (!canSeeTheProbe(loader)) {
      Events.fact("probe.error", "Spring Boot is in a class loader that cannot see the probe");
      return;
    }
    try {
      // This opens the jars up to Spring's, which Boot would do next: it is no cost of the probe's.
      Class.forName("org.springframework.core.metrics.ApplicationStartup", false, loader);
    } catch (ClassNotFoundException e) {
      Events.fact("spring.hook", "too-old");
      return;
    }
    long entered = System.nanoTime();
    try {
      File probe = probeJar();
      defineClasses(probe, loader);
      if (!announced) {
        instrumentation.appendToSystemClassLoaderSearch(
            new JarFile(new File(probe.getParentFile(), "coldstart-hook.jar")));
        announced = true;
      }
      Events.fact("spring.hook", "installed");
    } catch (Throwable e) {
      Application.report(e);
    }
    Cost.since(entered);
  }

  private static boolean canSeeTheProbe(ClassLoader loader) {
    ClassLoader ancestor = loader;
    while (ancestor != null && ancestor != SpringHook.class.getClassLoader()) {
      ancestor = ancestor.getParent();
    }
    return ancestor != null;
  }

  private static File probeJar() throws URISyntaxException {
    return new File(Agent.class.getProtectionDomain().getCodeSource().getLocation().toURI());
  }

  private static void defineClasses(File probe, ClassLoader loader)
      throws IOException, ReflectiveOperationException {
    Class<?> neighbour =
        Class.forName("org.springframework.boot.SpringApplicationRunListener", false, loader);
    try (JarFile jar = new JarFile(probe, false)) {
      for (String name : CLASSES) {
        // Not named *.class, so that no loader finds them by itself and links them to no Spring.
        try (InputStream in = jar.getInputStream(jar.getEntry("hook/" + name + ".bytes"))) {
          define(neighbour, Streams.readAll(in));
        }
      }
    }
  }

  private static void define(Class<?> neighbour, byte[] bytes) throws ReflectiveOperationException {
    Class<?> lookups = MethodHandles.Lookup.class;
    Method privateLookupIn;
    try {
      privateLookupIn = MethodHandles.class.getMethod("privateLookupIn", Class.class, lookups);
    } catch (NoSuchMethodException java8) {
      Method define =
          ClassLoader.class.getDeclaredMethod(
              "defineClass",
              String.class,
              byte[].class,
              int.class,
              int.class,
              ProtectionDomain.class);
      define.setAccessible(true);
      define.invoke(
          neighbour.getClassLoader(),
          null,
          bytes,
          0,
          bytes.length,
          neighbour.getProtectionDomain());
      return;
    }
    Object lookup = privateLookupIn.invoke(null, neighbour, MethodHandles.lookup());
    lookups.getMethod("defineClass", byte[].class).invoke(lookup, (Object) bytes);
  }
}
