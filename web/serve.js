// Serves a built site on this machine, for ./x serve.
import { argv, env } from "node:process";
import { preview } from "vite";

/** A page on any origin may load the package, as it must to show a widget. It may read nothing else. */
const PACKAGED = /^\/pkg\/[\w.-]+(\?|$)/;

/** @param {import("vite").PreviewServer} server */
function sharePackage({ middlewares }) {
  middlewares.use((request, response, next) => {
    if (PACKAGED.test(request.url ?? "")) response.setHeader("Access-Control-Allow-Origin", "*");
    next();
  });
}

const server = await preview({
  configFile: false,
  appType: "mpa",
  build: { outDir: argv[2] },
  preview: { host: "127.0.0.1", port: Number(env.PORT ?? 8080), strictPort: true, cors: false },
  plugins: [{ name: "share-package", configurePreviewServer: sharePackage }],
});
console.log(server.resolvedUrls?.local[0]);
