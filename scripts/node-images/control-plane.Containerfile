FROM localhost/podtruth/etcd:trixie
COPY . /usr/local/bin/
