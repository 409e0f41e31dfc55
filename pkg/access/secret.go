package access

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

const (
	secretPrefix   = "kudos_" // lets secret scanners, and people, recognize a leaked key
	maxSecretBytes = 64       // twice what is issued; anything longer is refused unread
)

// newSecret returns a key with at least 128 random bits.
func newSecret() string { return secretPrefix + rand.Text() }

// A digest is the SHA-256 of a secret. A slow password hash would add nothing: secrets are random,
// so there is no dictionary to try. For the same reason the time that a map takes to find a digest
// says nothing useful about a secret.
type digest [sha256.Size]byte

// digestOf hashes a secret of at most maxSecretBytes without allocating.
func digestOf(secret string) digest {
	var buf [maxSecretBytes]byte
	return sha256.Sum256(buf[:copy(buf[:], secret)])
}

func (d digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText never quotes the text, which may be a secret pasted in by mistake.
func (d *digest) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(string(text))
	if err != nil || len(raw) != len(d) {
		return errors.New("a sha256 is not 64 hex digits")
	}
	*d = digest(raw)
	return nil
}
