# Untested: no Docker engine was at hand. docs/operator/packages.md says how it is meant to be used.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin kramik

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --user-group kramik \
    && install -d -o kramik -g kramik /var/lib/kramik
COPY --from=build /source/target/release/kramik /usr/bin/kramik
USER kramik
WORKDIR /var/lib/kramik
VOLUME /var/lib/kramik
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["kramik"]
CMD ["serve"]
