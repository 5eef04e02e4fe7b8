import { formatCount, plural } from "../format";
import type { ConversationSummary } from "../generated/protocol";

const DAY_MS = 86_400_000;

/** The calendar day in the user's time zone, such as "Yesterday" or "Mon, Mar 2". */
export function dayOf(ms: number, now: Date): string {
  // A log that cannot be read has no time.
  if (ms === 0) return "Undated";
  const date = new Date(ms);
  const midnight = (day: Date): number => new Date(day).setHours(0, 0, 0, 0);
  // Rounding allows for the days on which the clocks change.
  const named = ["Today", "Yesterday"][Math.round((midnight(now) - midnight(date)) / DAY_MS)];
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return named ?? date.toLocaleDateString("en", { weekday: "short", month: "short", day: "numeric", year });
}

export function titleOf({ id, title }: ConversationSummary): string {
  return title || id;
}

export function factsOf({ imported, model, runs, tokens }: ConversationSummary): string {
  return [imported && "imported", model, plural(runs, "run"), tokens > 0 && `${formatCount(tokens)} tokens`]
    .filter(Boolean)
    .join(" · ");
}

/** The id is what `--resume` takes in the terminal. */
export function detailsOf({ id, createdMs, updatedMs }: ConversationSummary, roots: string[]): string[] {
  const times = Object.entries({ Started: createdMs, "Last used": updatedMs }).filter(([, ms]) => ms > 0);
  return [
    `Workspace: ${roots.join(", ")}`,
    ...times.map(([name, ms]) => `${name}: ${new Date(ms).toLocaleString()}`),
    `Id: ${id}`,
  ];
}
