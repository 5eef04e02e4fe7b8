// Numbers, errors and quoted text, as the user reads them.
import type { Usage } from "./generated/protocol";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function formatCount(count: number): string {
  return COMPACT.format(count);
}

export function formatExact(count: number): string {
  return count.toLocaleString("en");
}

export function plural(count: number, noun: string): string {
  return `${formatExact(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 1) return "<1s";
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

export function percent(share: number): string {
  return share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`;
}

export function formatCost(dollars: number): string {
  return `$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`;
}

/** Tokens and cost, or nothing when the endpoint reported neither. */
export function formatUsage({ inputTokens, outputTokens, costUsd }: Usage): string {
  const tokens = inputTokens + outputTokens;
  const parts = [tokens > 0 && `${COMPACT.format(tokens)} tokens`, costUsd && formatCost(costUsd)];
  return parts.filter(Boolean).join(" · ");
}

export function usageDetail({ inputTokens, cacheReadTokens, outputTokens }: Usage): string {
  const [input, cached, output] = [inputTokens, cacheReadTokens, outputTokens].map(formatExact);
  return `${input} in (${cached} cached), ${output} out`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A notification would turn `[text](command:…)` into a live link, and its text may quote a file or an endpoint. */
export function plainText(text: string): string {
  return text.replaceAll("](", "] (");
}
