import { z } from 'zod';

const WEB_ADDRESS_HELP = 'must be an address that starts with http:// or https://';
export const webAddress = z
  .url({ protocol: /^https?$/, error: WEB_ADDRESS_HELP, abort: true })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'must not hold a user name or password')
  .transform((url) => url.replace(/\/+$/, ''));

export const variableName = z
  .string()
  .regex(/^[A-Z_][A-Z0-9_]*$/, 'must be the name of an environment variable, not the secret itself');
