import { z } from 'zod';
import { duration, name } from '../../contracts/fields.ts';
import { variableName, webAddress } from './fields.ts';

export const modelAddress = webAddress
  .refine(
    (url) => !/[?#]/.test(url),
    "must not hold a query. For Azure, use the resource's address with /openai/v1, and the deployment as the model",
  )
  .refine(
    (url) => !/\/(chat\/completions|responses|v1\/messages)$/.test(url),
    'must end before /chat/completions, /responses or /messages, usually in /v1',
  );

export const reasoningEffort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']);
export type ReasoningEffort = z.infer<typeof reasoningEffort>;

export const MODEL_STEPS = ['files', 'plan', 'code', 'repair'] as const;
export type ModelStep = (typeof MODEL_STEPS)[number];

export const HEADER_VALUE = /^[\t\x20-\x7e]*$/;
const SECRET_HEADER = /(authorization|api-?key|subscription-key|cookie|auth-token|access-token|secret)$/i;
const TRANSPORT_HEADER = /^(host|connection|content-(length|type)|transfer-encoding)$/i;
/** The parameters that hold the conversation. */
const OWN_PARAMETERS = ['model', 'messages', 'input', 'system', 'tools', 'stream'];

const secretHeader = z.strictObject({ env: variableName });

const headers = z
  .record(
    z.string(),
    z
      .custom<string | number | boolean | { env: string }>(
        (value) =>
          (typeof value !== 'object' && value !== undefined) || secretHeader.safeParse(value).success,
        'must be text, or for a secret { env: NAME_OF_ITS_VARIABLE }',
      )
      .transform((value) => (typeof value === 'object' ? value : String(value))),
  )
  .superRefine((all, context) => {
    for (const [header, value] of Object.entries(all)) {
      const refuse = (message: string): void => context.addIssue({ code: 'custom', path: [header], message });
      if (!/^[\w-]+$/.test(header)) refuse("is not a header's name");
      else if (TRANSPORT_HEADER.test(header)) refuse('is set by HULA');
      else if (typeof value !== 'string') continue;
      else if (SECRET_HEADER.test(header)) refuse('is a secret, so name its variable: { env: VARIABLE }');
      else if (/\$\{?[A-Z_]{2}/.test(value))
        refuse('is sent as it is written. For a variable, write { env: VARIABLE }');
      else if (!HEADER_VALUE.test(value)) refuse('must be one line of plain ASCII');
    }
  });

const extraBody = z.record(z.string(), z.json()).superRefine((body, context) => {
  for (const parameter of OWN_PARAMETERS.filter((own) => own in body))
    context.addIssue({ code: 'custom', path: [parameter], message: 'is set by HULA' });
});

const pricePerMillion = z.number().nonnegative();

export const modelProfileSchema = z.strictObject({
  model: name.optional(),
  baseUrl: modelAddress.optional(),
  apiKeyEnv: variableName.optional(),
  api: z.enum(['chat', 'responses', 'messages']).optional(),
  headers: headers.default({}),
  extraBody: extraBody.default({}),
  reasoningEffort: reasoningEffort.optional(),
  contextTokens: z.int().min(2_048).optional(),
  maxOutputTokens: z.int().positive().optional(),
  temperature: z.number().min(0).max(2).optional(),
  jsonMode: z.boolean().default(false),
  tools: z.boolean().default(true),
  images: z.boolean().default(true),
  timeout: duration.default('10m'),
  price: z
    .strictObject({
      input: pricePerMillion,
      output: pricePerMillion,
      cachedInput: pricePerMillion.optional(),
      cacheWrite: pricePerMillion.optional(),
    })
    .optional(),
  steps: z.strictObject({ files: name, plan: name, code: name, repair: name }).partial().default({}),
});
export type ModelProfile = z.infer<typeof modelProfileSchema>;
