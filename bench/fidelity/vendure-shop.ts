// `vendure-shop.ts fill` loads Vendure's sample catalogue. `vendure-shop.ts VISITS SHOPPERS` sends seeded visits to its shop API.
import { createRequire } from 'node:module';

interface App {
  get(service: unknown): { start(): Promise<void> };
  getUrl(): Promise<string>;
  close(): Promise<void>;
}

interface Vendure {
  bootstrap: (config: object) => Promise<App>;
  populate: (start: () => Promise<App>, data: string, products: string) => Promise<App>;
  DefaultSearchPlugin: unknown;
  JobQueueService: unknown;
  NoopLogger: new () => unknown;
  dummyPaymentHandler: unknown;
}

const { VENDURE_FOLDER: folder = '', DATABASE_URL: url = '' } = process.env;
const load = createRequire(`${folder}/`);
const { bootstrap, DefaultSearchPlugin, JobQueueService, NoopLogger, dummyPaymentHandler } = load(
  '@vendure/core',
) as Vendure;
const { populate } = load('@vendure/core/cli') as Vendure;
const assets = `${folder}/node_modules/@vendure/create/assets`;

const [task = '', shoppers = '1'] = process.argv.slice(2);
const database = url.startsWith('postgres')
  ? { type: 'postgres', url }
  : { type: 'better-sqlite3', database: new URL(url).pathname, enableWAL: true };
const config = {
  apiOptions: { hostname: '127.0.0.1', port: 0 },
  authOptions: { tokenMethod: 'bearer', superadminCredentials: { identifier: 'admin', password: 'only-on-loopback' } },
  dbConnectionOptions: { ...database, synchronize: task === 'fill' },
  paymentOptions: { paymentMethodHandlers: [dummyPaymentHandler] },
  importExportOptions: { importAssetsDir: `${assets}/images` },
  logger: new NoopLogger(),
  plugins: [DefaultSearchPlugin],
};

async function fill(): Promise<void> {
  const start = async (): Promise<App> => {
    const app = await bootstrap(config);
    await app.get(JobQueueService).start();
    return app;
  };
  const app = await populate(start, `${assets}/initial-data.json`, `${assets}/products.csv`);
  // Its jobs build the search index and the collections.
  await new Promise((resolve) => setTimeout(resolve, 8000));
  await app.close();
}

async function shop(address: string, seed: number, visits: number): Promise<void> {
  let state = seed + 1;
  const below = (count: number): number =>
    1 + Math.floor((count * (state = (state * 48271) % 2147483647)) / 2147483647);
  for (let visit = 0; visit < visits; visit++) {
    let token = '';
    const ask = async (query: string): Promise<void> => {
      const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
      const response = await fetch(`${address}/shop-api`, { method: 'POST', headers, body: JSON.stringify({ query }) });
      token = response.headers.get('vendure-auth-token') ?? token;
      const { errors } = (await response.json()) as { errors?: { message: string }[] };
      if (errors) throw new Error(errors[0]?.message);
    };
    await ask(`{ products(options: { skip: ${below(40)}, take: 12 }) { totalItems items { name slug } } }`);
    await ask(`{ product(id: ${below(54)}) { name description variants { name priceWithTax stockLevel } } }`);
    await ask(`{ collection(id: ${1 + below(9)}) { name productVariants(options: { take: 10 }) { items { name } } } }`);
    if (below(3) > 1) continue;
    await ask(`mutation { addItemToOrder(productVariantId: ${below(80)}, quantity: 1) { ... on Order { total } } }`);
    await ask('{ activeOrder { code total lines { quantity productVariant { name } } } }');
  }
}

if (task === 'fill') await fill();
else {
  const app = await bootstrap(config);
  const address = await app.getUrl();
  await Promise.all(Array.from({ length: +shoppers }, (_, seed) => shop(address, seed, +task / +shoppers)));
  await app.close();
  console.log('failed: 0');
}
