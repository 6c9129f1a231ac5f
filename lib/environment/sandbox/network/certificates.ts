import { createHash, generateKeyPairSync, randomBytes, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import forge from 'node-forge';

const { pki } = forge;
const DAY_MS = 24 * 3_600_000;

function newKey(): { pem: string; key: forge.pki.rsa.PrivateKey } {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2_048 });
  const pem = privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
  return { pem, key: pki.privateKeyFromPem(pem) };
}

/** A short-lived certificate authority. Its key stays in memory. */
export class Authority {
  readonly certificate: string;
  private readonly own = newKey();
  private readonly servers = newKey();
  private readonly name = `HULA gateway ${randomBytes(4).toString('hex')}`;

  constructor() {
    this.certificate = this.sign(this.name, this.own.key, [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ]);
  }

  issue(host: string): { key: string; cert: string } {
    const altName = isIP(host) ? { type: 7, ip: host } : { type: 2, value: host };
    const ownId = pki.certificateFromPem(this.certificate).generateSubjectKeyIdentifier().getBytes();
    const cert = this.sign(host.slice(0, 64), this.servers.key, [
      { name: 'subjectAltName', altNames: [altName] },
      { name: 'extKeyUsage', serverAuth: true },
      { name: 'authorityKeyIdentifier', keyIdentifier: ownId },
    ]);
    return { key: this.servers.pem, cert };
  }

  private sign(subject: string, { n, e }: forge.pki.rsa.PrivateKey, extensions: object[]): string {
    const certificate = pki.createCertificate();
    certificate.publicKey = pki.setRsaPublicKey(n, e);
    certificate.serialNumber = `01${randomBytes(15).toString('hex')}`;
    certificate.validity.notBefore = new Date(Date.now() - DAY_MS);
    certificate.validity.notAfter = new Date(Date.now() + DAY_MS);
    certificate.setSubject([{ name: 'commonName', value: subject }]);
    certificate.setIssuer([{ name: 'commonName', value: this.name }]);
    certificate.setExtensions([...extensions, { name: 'subjectKeyIdentifier' }]);
    certificate.sign(this.own.key, forge.md.sha256.create());
    return pki.certificateToPem(certificate);
  }
}

/** Java's default password. It is not a secret: the store contains only public certificates. */
export const TRUST_STORE_PASSWORD = 'changeit';

/** Writes JKS directly, because Java cannot read PEM and keytool takes a second per certificate. */
export function javaTrustStore(certificates: string[]): Buffer {
  const number = (value: number, bytes = 4): Buffer =>
    Buffer.from(value.toString(16).padStart(bytes * 2, '0'), 'hex');
  const text = (value: string): Buffer[] => [number(value.length, 2), Buffer.from(value)];
  const [magic, version, trustedEntry] = [0xfeedfeed, 2, 2];

  const entries = certificates.flatMap((pem, index) => {
    const { raw } = new X509Certificate(pem);
    return [
      number(trustedEntry),
      ...text(`ca${index}`),
      number(0, 8),
      ...text('X.509'),
      number(raw.length),
      raw,
    ];
  });
  const body = Buffer.concat([number(magic), number(version), number(certificates.length), ...entries]);
  const password = Buffer.from(TRUST_STORE_PASSWORD, 'utf16le').swap16();
  return Buffer.concat([
    body,
    createHash('sha1').update(password).update('Mighty Aphrodite').update(body).digest(),
  ]);
}
