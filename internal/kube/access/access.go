// Package access asks the API server who a caller is and what they may do.
package access

import (
	"context"
	"net/http"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Subject starts a question about what a user may do.
func Subject(user authenticationv1.UserInfo) authorizationv1.SubjectAccessReviewSpec {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	return authorizationv1.SubjectAccessReviewSpec{User: user.Username, Groups: user.Groups, UID: user.UID, Extra: extra}
}

// Allowed asks the question. One about a namespace is asked in that namespace, which takes no right in the whole cluster.
func Allowed(ctx context.Context, c client.Writer, question authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	if what := question.ResourceAttributes; what != nil && what.Namespace != "" {
		review := &authorizationv1.LocalSubjectAccessReview{ObjectMeta: metav1.ObjectMeta{Namespace: what.Namespace}, Spec: question}
		err := c.Create(ctx, review)
		return review.Status.Allowed, err
	}
	review := &authorizationv1.SubjectAccessReview{Spec: question}
	err := c.Create(ctx, review)
	return review.Status.Allowed, err
}

// Guarded serves a page to the bearers of a token that may get its path. controller-runtime has such a
// filter, but it links in the API server's own libraries, which add a third to the controller's resident memory.
func Guarded(c client.Writer, page http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch code, err := review(c, r); {
		case err != nil:
			log.Log.Error(err, "Could not check a scraper's access", "path", r.URL.Path)
			http.Error(w, http.StatusText(http.StatusInternalServerError), http.StatusInternalServerError)
		case code != http.StatusOK:
			http.Error(w, http.StatusText(code), code)
		default:
			page.ServeHTTP(w, r)
		}
	})
}

func review(c client.Writer, r *http.Request) (code int, err error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Second)
	defer cancel()
	who := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if err := c.Create(ctx, who); err != nil || !who.Status.Authenticated {
		return http.StatusUnauthorized, err
	}
	question := Subject(who.Status.User)
	question.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: "get", Path: r.URL.Path}
	if allowed, err := Allowed(ctx, c, question); !allowed {
		return http.StatusForbidden, err
	}
	return http.StatusOK, nil
}
