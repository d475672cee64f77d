const relative = new Intl.RelativeTimeFormat("en");
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [["day", 86400], ["hour", 3600], ["minute", 60]];

// Near times read as "in 3 hours", and far ones and those of evidence as a local date.
export function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    const seconds = (date.getTime() - Date.now()) / 1000;
    const [unit, length] = units.find(([, length]) => Math.abs(seconds) >= 1.5 * length) ?? ["second", 1];
    time.title = date.toString();
    if (Math.abs(seconds) > 31 * 86400 || time.closest(".timeline")) time.textContent = absolute.format(date);
    else if (seconds < 2 && seconds > -10) time.textContent = "just now";
    else time.textContent = relative.format(Math.round(seconds / length), unit);
  }
}
