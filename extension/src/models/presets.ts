import type { Provider } from "../generated/protocol";

export interface Preset {
  label: string;
  group: "Hosted" | "Local" | "Other";
  provider: Provider;
  /** Absent for the provider's own URL. */
  baseUrl?: string;
  /** The URL is only an example or a usual value, for the user to confirm. */
  asksUrl?: boolean;
  asksKey: boolean;
  description?: string;
}

function hosted(label: string, baseUrl?: string): Preset {
  return { label, group: "Hosted", provider: "openai", baseUrl, asksKey: true };
}

function local(label: string, port: number): Preset {
  const baseUrl = `http://localhost:${port}/v1`;
  return { label, group: "Local", provider: "openai", baseUrl, asksUrl: true, asksKey: false };
}

export const OFFLINE_PLANNER: Preset = {
  label: "Offline planner",
  group: "Other",
  provider: "mock",
  asksKey: false,
  description: "Not a model. Tries out the tools with no key or network.",
};

export const PRESETS: Preset[] = [
  hosted("OpenAI"),
  { ...hosted("Anthropic"), provider: "anthropic" },
  hosted("OpenRouter", "https://openrouter.ai/api/v1"),
  hosted("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai"),
  hosted("DeepSeek", "https://api.deepseek.com/v1"),
  hosted("Groq", "https://api.groq.com/openai/v1"),
  hosted("Mistral", "https://api.mistral.ai/v1"),
  { ...hosted("Azure OpenAI", "https://YOUR-RESOURCE.openai.azure.com/openai/v1"), asksUrl: true },
  local("Ollama", 11434),
  local("LM Studio", 1234),
  local("vLLM", 8000),
  local("llama.cpp", 9931),
  {
    label: "Custom URL",
    group: "Other",
    provider: "openai",
    asksUrl: true,
    asksKey: true,
    description: "Any OpenAI-compatible server",
  },
  OFFLINE_PLANNER,
];

/** Why a typed endpoint URL cannot be used, if it cannot. */
export function urlProblem(text: string): string | undefined {
  if (text.includes("YOUR-RESOURCE")) return "Replace YOUR-RESOURCE with the name of your Azure resource.";
  return /^\s*https?:\/\//i.test(text) && URL.canParse(text)
    ? undefined
    : "Enter a URL that starts with http:// or https://.";
}
