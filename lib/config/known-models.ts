import { calcPrice, findProvider } from '@pydantic/genai-prices';

export interface KnownModel {
  /** The vendor's id in the price list. */
  vendor: string;
  contextTokens: number | undefined;
}

/** Another server may charge and hold something else under the same model name, so only the vendor's host counts. */
export function findVendor(baseUrl: string): string | undefined {
  const provider = findProvider({ providerApiUrl: baseUrl });
  // The list's patterns are open at the end, and would also fit a longer host name.
  const [matched = ''] = (provider && new RegExp(`^(?:${provider.api_pattern})`).exec(baseUrl)) ?? [];
  return matched.startsWith(new URL(baseUrl).origin) ? provider?.id : undefined;
}

export function findKnownModel(baseUrl: string, model: string): KnownModel | undefined {
  const vendor = findVendor(baseUrl);
  const entry = vendor && calcPrice({}, model, { providerId: vendor });
  return entry ? { vendor, contextTokens: entry.model.context_window ?? undefined } : undefined;
}
