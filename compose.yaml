# Kramik behind Caddy, which gets and renews the HTTPS certificate for KRAMIK_DOMAIN.
# Untested: no Docker engine was at hand. See docs/operator/packages.md.
services:
  kramik:
    build: .
    restart: unless-stopped
    stop_grace_period: 20s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - kramik:/var/lib/kramik

  caddy:
    image: caddy:2
    restart: unless-stopped
    command: caddy reverse-proxy --from ${KRAMIK_DOMAIN:?set it to the server's host name} --to kramik:8080
    ports: ["80:80", "443:443"]
    volumes:
      - caddy:/data

volumes:
  kramik:
  caddy:
