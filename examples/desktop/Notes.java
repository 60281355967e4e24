import dev.coldstart.marks.Marks;
import java.awt.BorderLayout;
import java.awt.Graphics;
import java.awt.Toolkit;
import javax.swing.JFrame;
import javax.swing.JList;
import javax.swing.JPanel;
import javax.swing.JScrollPane;
import javax.swing.JTextArea;
import javax.swing.SwingUtilities;
import javax.swing.WindowConstants;

/** A desktop program that is ready when its first frame is on the screen. */
public final class Notes {
  private Notes() {}

  public static void main(String[] args) {
    Marks.mark("main");
    Marks.inSpan("toolkit up", () -> Toolkit.getDefaultToolkit());
    SwingUtilities.invokeLater(Notes::open);
  }

  private static void open() {
    JFrame window = new JFrame("Notes");
    window.setDefaultCloseOperation(WindowConstants.EXIT_ON_CLOSE);
    window.setContentPane(Marks.inSpan("widgets built", Notes::content));
    Marks.inSpan("laid out", window::pack);
    window.setVisible(true);
    Marks.mark("window created");
  }

  private static JPanel content() {
    JPanel panel =
        new JPanel(new BorderLayout()) {
          private static final long serialVersionUID = 1;
          private boolean hasPainted;

          @Override
          public void paint(Graphics graphics) {
            super.paint(graphics);
            if (!hasPainted) {
              hasPainted = true;
              // Swing paints into a buffer, and shows it once this method has returned.
              SwingUtilities.invokeLater(Notes::presented);
            }
          }
        };
    panel.add(new JList<>(new String[] {"Shopping", "Ideas", "Travel"}), BorderLayout.WEST);
    panel.add(new JScrollPane(new JTextArea("Bread, olives, tea.", 20, 50)));
    return panel;
  }

  private static void presented() {
    Toolkit.getDefaultToolkit().sync();
    Marks.ready("first frame presented");
    Marks.logModules();
  }
}
