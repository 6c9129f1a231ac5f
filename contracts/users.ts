import { z } from 'zod';
import { POLICY_ACTOR, SYSTEM_ACTOR, UNNAMED_ACTOR } from './events.ts';
import { duration, name } from './fields.ts';

/** Each role includes the permissions of the previous one. */
export const ROLES = ['viewer', 'reviewer', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** Whoever has HULA_TOKEN. This user is not in the database. */
export const BUILT_IN_ADMIN = 'admin';
const RESERVED = [BUILT_IN_ADMIN, SYSTEM_ACTOR, POLICY_ACTOR, UNNAMED_ACTOR, 'temporal', 'evaluation'];

export function hasRole(role: Role, needed: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

/** User names contain no spaces, so they cannot collide with tracker identities. */
export const userName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.@+-]{0,99}$/u, 'must be up to 100 letters, digits and _ . @ + -')
  .refine((text) => !RESERVED.includes(text), 'is a reserved name');

export const userSchema = z.strictObject({
  name: userName,
  role: z.enum(ROLES),
  aliases: z
    .array(name)
    .max(20)
    .describe('The same person in trackers, as a login or account id and the connection: "jdoe (github)"'),
});
export type User = z.infer<typeof userSchema>;

export const newUserSchema = userSchema.extend({
  role: userSchema.shape.role.default('reviewer'),
  aliases: userSchema.shape.aliases.default([]),
});
export const userChangeSchema = userSchema.omit({ name: true }).partial();

export const newTokenSchema = z.strictObject({
  user: userName.optional().describe('By default, you'),
  label: name.optional(),
  expiresIn: duration
    .optional()
    .describe('By default never, or with the token that asks for it. Only an admin may outlast that one'),
});

export const tokenSchema = z.object({
  id: z.string(),
  user: z.string(),
  label: z.string(),
  createdAt: z.string(),
  expiresAt: z.string().nullable(),
});
export type Token = z.infer<typeof tokenSchema>;

/** How the API's answer to an expired token begins. */
export const TOKEN_EXPIRED = 'The token expired';

export function hasExpired({ expiresAt }: Pick<Token, 'expiresAt'>): boolean {
  return expiresAt !== null && Date.parse(expiresAt) <= Date.now();
}

export function describeExpiry(expiresAt: string): string {
  return `${expiresAt.slice(0, 10)} ${expiresAt.slice(11, 16)} UTC`;
}

export const issuedTokenSchema = tokenSchema.extend({ token: z.string().describe('Shown only this once') });
export type IssuedToken = z.infer<typeof issuedTokenSchema>;
