/** Start-up marks and spans, timed from process start. */
module dev.coldstart.marks {
  exports dev.coldstart.marks;
}
