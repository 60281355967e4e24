import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;

/** An agent that prints the JVM's counts when its input ends, and halts it. */
public final class Witness extends Thread {
  public static void premain(String arguments) {
    Witness witness = new Witness();
    witness.setDaemon(true);
    witness.start();
  }

  @Override
  public void run() {
    try {
      System.in.read();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    long classes = ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
    long bytes =
        ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getTotalThreadAllocatedBytes();
    System.err.println("\ncounted " + bytes + " bytes, " + classes + " classes");
    Runtime.getRuntime().halt(0);
  }
}
