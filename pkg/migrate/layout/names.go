package layout

import (
	"slices"
	"strings"
	"unicode"
)

// A Role is what a column holds.
type Role int

// The roles, in the order in which they are described.
const (
	Space Role = iota
	Item
	User
	Kind
	Op
	At
	roleCount
	ignored = roleCount
)

var roleNames = []string{"space", "item", "user", "kind", "op", "at", "-"}

func (r Role) String() string { return roleNames[r] }

// usualNames are the folded names that give a column its role without --columns.
var usualNames = map[Role][]string{
	Space: {"space"},
	// A bare "comment" or "note" is more often text than an id.
	Item: append(withIDs("item post movie article video photo product tweet blog story track song book target"),
		strings.Fields("commentid imageid noteid topicid threadid messageid answerid questionid reviewid contentid objectid "+
			"entityid likeableid likableid votableid subjectid statusid pid")...),
	User: append(withIDs("user liker member account customer voter actor profile"), "uid", "username", "likedby"),
	Kind: {"kind", "reaction", "reactiontype", "emoji"},
	Op:   {"op"},
	At: strings.Fields("at time timestamp ts date datetime liketime likedtime likedat likedon likedate created createdat " +
		"createdon createtime createdtime createdate createddate creationdate datecreated ctime gmtcreate insertedat addtime"),
}

// weightyNames may change what a row means, but not in a way that the name alone tells.
var weightyNames = map[Role][]string{
	Space: strings.Fields("targettype itemtype objecttype entitytype contenttype contenttypeid subjecttype likeabletype " +
		"likabletype votabletype biztype"),
	Kind: strings.Fields("type liketype vote votetype voteflag direction"),
	Op: strings.Fields("status state likestatus likestate like liked islike isliked active isactive valid isvalid enabled " +
		"action operation event eventtype flag"),
}

// deletionWords begin the name of a soft-delete column, which is set on rows that do not count.
var deletionWords = strings.Fields("delet delflag delstatus deltime remov cancel unlike revoke discard")

func withIDs(nouns string) (names []string) {
	for noun := range strings.FieldsSeq(nouns) {
		names = append(names, noun, noun+"id")
	}
	return names
}

// Fold makes user_id, userId and "User ID" one name.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func roleIn(names map[Role][]string, name string) (Role, bool) {
	name = Fold(name)
	for role, list := range names {
		if slices.Contains(list, name) {
			return role, true
		}
	}
	return ignored, false
}

func marksDeletion(name string) bool {
	name = strings.TrimPrefix(Fold(name), "is")
	return name == "del" || slices.ContainsFunc(deletionWords, func(word string) bool { return strings.HasPrefix(name, word) })
}

// weightyRole returns the role that an unmapped column may well have.
func weightyRole(name string) (Role, bool) {
	if marksDeletion(name) {
		return Op, true
	}
	return roleIn(weightyNames, name)
}

func soundsLikeTime(name string) bool {
	folded := Fold(name)
	return strings.Contains(folded, "time") || strings.HasSuffix(folded, "date") ||
		strings.HasSuffix(strings.ToLower(name), "_at") || strings.HasSuffix(name, "At")
}
