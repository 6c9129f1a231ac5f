FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

# Python and a compiler are for repositories' set-ups. micromamba brings other runtimes, and the services.
FROM node:22-bookworm-slim
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git gnupg openssh-client \
    build-essential pkg-config python3 python3-dev python3-venv procps unzip xz-utils \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data \
  && ln -s /app/bin/hula.js /usr/local/bin/hula

WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/bin bin
COPY --from=build /app/examples examples

USER node
ENV NODE_ENV=production HULA_HOME=/data
ENTRYPOINT ["hula"]
